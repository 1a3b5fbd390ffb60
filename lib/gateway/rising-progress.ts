import { scan, type OperatorFunction } from 'rxjs';
import type { ProgressUpdate } from '../protocol/host-shapes.js';

export interface McpProgress {
  progress: number;
  total: number;
  message?: string;
}

const STEPS_PER_PERCENT = 1e6;

/** MCP drops progress that has no number or does not rise. Such an update goes out a hair above the one before. */
export function risingProgress(): OperatorFunction<ProgressUpdate, McpProgress> {
  return scan<ProgressUpdate, McpProgress, undefined>((previous, { percent = 0, message }) => {
    const lowest = previous
      ? Math.round(previous.progress * STEPS_PER_PERCENT + 1) / STEPS_PER_PERCENT
      : 0;
    const progress = Math.max(lowest, Math.min(percent, 100));
    return { progress, total: Math.max(progress, 100), ...(message !== undefined && { message }) };
  }, undefined);
}
