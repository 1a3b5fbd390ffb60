import {
  concat,
  interval,
  map,
  Observable,
  of,
  pipe,
  scan,
  startWith,
  Subject,
  Subscription,
  switchAll,
  type MonoTypeOperatorFunction,
} from 'rxjs';
import { now } from '../../util/clock.js';
import { after } from '../../util/operators/deadline.js';
import { isModern } from '../client-facts.js';
import type { Requester } from '../requester.js';
import type { LogStep, ProgressStep, Step } from '../steps.js';

/** Some clients cancel a call that has been silent for a minute. */
const LONGEST_SILENCE_MS = 15_000;
const STEPS_PER_PERCENT = 1e6;
const PROGRESS_WINDOW_MS = 100;
const MOST_PROGRESS = 20;
const MOST_LOGS_A_SECOND = 2000;

/** Gives a function that says yes `most` times in each span of `ms`. */
function allowance(most: number, ms: number): () => boolean {
  let [left, renewsAt] = [0, -Infinity];
  return () => {
    if (now() >= renewsAt) [left, renewsAt] = [most, now() + ms];
    return left-- > 0;
  };
}

/** Thins a burst out. A higher percent always goes, and so does the last report. */
function thinned(): MonoTypeOperatorFunction<ProgressStep> {
  return (steps$) =>
    new Observable((subscriber) => {
      const isAllowed = allowance(MOST_PROGRESS, PROGRESS_WINDOW_MS);
      let highest = -1;
      let waiting: ProgressStep | undefined;
      let timer = Subscription.EMPTY;
      function flush(): void {
        const step = waiting;
        waiting = undefined;
        timer.unsubscribe();
        if (step) subscriber.next(step);
      }
      subscriber.add(() => timer.unsubscribe());
      return steps$.subscribe({
        next(step) {
          const { percent = -1 } = step.update ?? {};
          const hasRisen = percent > highest;
          highest = Math.max(highest, percent);
          waiting = step;
          if (hasRisen || isAllowed()) flush();
          else if (timer.closed) timer = after(PROGRESS_WINDOW_MS, flush);
        },
        complete: flush,
      });
    });
}

/** Fills each long silence with a report that says nothing. */
function keptAlive(): MonoTypeOperatorFunction<ProgressStep> {
  const fillers$ = interval(LONGEST_SILENCE_MS).pipe(
    map((): ProgressStep => ({ type: 'progress' })),
  );
  return pipe(
    map((step: ProgressStep) => fillers$.pipe(startWith(step))),
    startWith(fillers$),
    switchAll(),
  );
}

/** MCP drops progress that does not rise, so such a report goes out a hair above the last. */
const rising = (): MonoTypeOperatorFunction<ProgressStep> =>
  scan<ProgressStep, ProgressStep, undefined>((previous, step) => {
    const lowest = previous
      ? Math.round(previous.position! * STEPS_PER_PERCENT + 1) / STEPS_PER_PERCENT
      : 0;
    return { ...step, position: Math.max(lowest, step.update?.percent ?? 0) };
  }, undefined);

/** Gives a call's progress and logs the pace that MCP clients can take. */
export function paced({
  progressToken,
  client,
  connection,
}: Requester): MonoTypeOperatorFunction<Step> {
  const handled$ = isModern(client) ? undefined : connection.handled$;
  return (steps$) =>
    new Observable((subscriber) => {
      const send = (step: Step): void => subscriber.next(step);
      const mayLog = allowance(MOST_LOGS_A_SECOND, 1000);
      const progress$ = progressToken === undefined ? undefined : new Subject<ProgressStep>();
      const reporting = progress$?.pipe(thinned(), keptAlive(), rising()).subscribe((step) => {
        hasReported = true;
        send(step);
      });
      let hasReported = false;
      let dropped: { count: number; logger: string } | undefined;
      subscriber.add(reporting);

      function tellOfDroppedLogs(): void {
        if (!dropped) return;
        const data = `Dropped ${dropped.count} logs: a call may send ${MOST_LOGS_A_SECOND} a second`;
        send({ type: 'log', level: 'warning', logger: dropped.logger, data });
        dropped = undefined;
      }

      function log(step: LogStep): void {
        if (mayLog()) {
          tellOfDroppedLogs();
          return send(step);
        }
        dropped = { count: (dropped?.count ?? 0) + 1, logger: step.logger };
      }

      function end(result: Step): void {
        tellOfDroppedLogs();
        progress$?.complete();
        reporting?.unsubscribe();
        // A client on stdio loses progress that it reads together with the result.
        (hasReported && handled$ ? concat(handled$, of(result)) : of(result)).subscribe(subscriber);
      }

      return steps$.subscribe({
        next(step) {
          if (step.type === 'progress') progress$?.next(step);
          else if (step.type === 'log') log(step);
          else if (step.type === 'result') end(step);
          else send(step);
        },
        error: (error: unknown) => subscriber.error(error),
      });
    });
}
