import type { ServerContext } from '@modelcontextprotocol/server';
import {
  interval,
  map,
  noop,
  Observable,
  scan,
  startWith,
  Subject,
  switchMap,
  type MonoTypeOperatorFunction,
  type OperatorFunction,
} from 'rxjs';
import type { ProgressUpdate } from '../protocol/host-shapes.js';
import { wellFormed } from '../tools/well-formed.js';
import type { ClientLine } from './client.js';

/** Some clients cancel a call that has been silent for a minute. */
const LONGEST_SILENCE_MS = 15_000;
const STEPS_PER_PERCENT = 1e6;

export interface McpProgress {
  progress: number;
  total: number;
  message?: string;
}

export type OnProgress = (update: ProgressUpdate) => void;

/** Fills each long silence with an update that says nothing. */
export function keptAlive(): MonoTypeOperatorFunction<ProgressUpdate> {
  const fillers$ = interval(LONGEST_SILENCE_MS).pipe(map((): ProgressUpdate => ({})));
  return (updates$) =>
    updates$.pipe(
      map((update) => fillers$.pipe(startWith(update))),
      startWith(fillers$),
      switchMap((stretch$) => stretch$),
    );
}

/** MCP drops progress that does not rise, so such an update goes out a hair above the last. */
export function rising(): OperatorFunction<ProgressUpdate, McpProgress> {
  return scan<ProgressUpdate, McpProgress, undefined>((previous, { percent = 0, message }) => {
    const lowest = previous
      ? Math.round(previous.progress * STEPS_PER_PERCENT + 1) / STEPS_PER_PERCENT
      : 0;
    const progress = Math.max(lowest, Math.min(percent, 100));
    return {
      progress,
      total: Math.max(progress, 100),
      ...(message !== undefined && { message: wellFormed(message) }),
    };
  }, undefined);
}

export const wantsProgress = ({ mcpReq }: ServerContext): boolean =>
  mcpReq._meta?.progressToken !== undefined;

function send({ mcpReq }: ServerContext, progress: McpProgress): void {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken !== undefined)
    mcpReq
      .notify({ method: 'notifications/progress', params: { progressToken, ...progress } })
      .catch(noop);
}

/** Keeps the client told of progress for as long as `run` is open. */
export function withProgress$<T>(
  line: ClientLine,
  run: (onProgress: OnProgress) => Observable<T>,
): Observable<T> {
  return new Observable((subscriber) => {
    const updates$ = new Subject<ProgressUpdate>();
    subscriber.add(
      updates$
        .pipe(keptAlive(), rising())
        .subscribe((progress) => line.withRequest((request) => send(request, progress))),
    );
    return run((update) => updates$.next(update)).subscribe(subscriber);
  });
}
