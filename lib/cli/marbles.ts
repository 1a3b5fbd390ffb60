import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { draw } from './drawing/draw.js';
import { readRecording } from './recording/read-recording.js';
import { tell, warn } from './terminal.js';

export interface MarblesOptions {
  readonly test?: string;
  readonly setup?: string;
}

const DEFAULT_WIDTH = 80;
const CHARS_PER_WRITE = 64 * 1024;

function* inChunks(lines: Iterable<string>): Generator<string> {
  let chunk = '';
  for (const line of lines) {
    chunk += `${line}\n`;
    if (chunk.length < CHARS_PER_WRITE) continue;
    yield chunk;
    chunk = '';
  }
  yield chunk;
}

export async function marbles(file: string, { test, setup }: MarblesOptions): Promise<void> {
  if (test !== undefined && setup !== undefined)
    throw new Error('Give --test or --setup, not both');
  const recording = readRecording(file, warn);
  if (test !== undefined)
    return (await import('./replay/print-test.js')).printTest(recording, test);
  if (setup !== undefined)
    return (await import('./replay/print-test.js')).printTestWithSetUp(recording, setup);
  if (recording.steps.length === 0) return tell('The recording holds no calls or reads.');
  // Through a pipe such as `| less`, stderr is still the terminal.
  const width =
    process.stdout.columns || parseInt(process.env.COLUMNS ?? '') || process.stderr.columns;
  const lines = draw(recording, width || DEFAULT_WIDTH);
  await pipeline(Readable.from(inChunks(lines)), process.stdout, { end: false });
}
