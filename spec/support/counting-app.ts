import {
  concat,
  defer,
  finalize,
  interval,
  NEVER,
  retry,
  Subject,
  take,
  takeUntil,
  throwError,
  timer,
  toArray,
} from 'rxjs';
import { action, resource } from 'tesseron-rx';
import { appOf, boom, validator } from './apps.js';

export const SETTINGS = { seed: 20_261_225, numRuns: 300 };
export const TIMEOUT_MS = 50;

const soon = { timeoutMs: TIMEOUT_MS };

export const HANDLERS = {
  value: () => 1,
  throwing: boom,
  failing: () => throwError(() => 'no'),
  unsendable: () => 1n,
  silent: () => NEVER,
  promise: async () => 1,
  slow: () => timer(20),
  reporting: ({ percents }, ctx) =>
    interval(5).pipe(
      take(percents.length),
      ctx.trackProgress((index: number) => ({ percent: percents[index] })),
    ),
  asking: (_, ctx) => concat(ctx.confirm$('?', soon), ctx.sample$('?')),
  retrying: (_, ctx) => ctx.sample$('?').pipe(retry()),
  awaiting: async (_, ctx) => Promise.all([ctx.elicit('?', soon), ctx.sample('?')]),
  masking: (_, ctx) => interval(5).pipe(takeUntil(ctx.cancellation$), toArray()),
  lingering: async (_, ctx) => {
    await ctx.confirm('?', soon).catch(() => undefined);
    for (const percent of [90, 10]) {
      ctx.progress({ percent });
      ctx.log('late');
      await ctx.sample('?').catch(() => undefined);
    }
  },
};

export const POLICIES = {
  merge: {},
  concat: { concurrency: 'concat' },
  switch: { concurrency: 'switch' },
  exhaust: { concurrency: 'exhaust' },
  wrapped: {
    use: [(_, next) => next().pipe(retry(1))],
    input: validator(async (value) => ({ value })),
  },
};

/** An app with every handler under every policy, which counts the subscriptions that are open. */
export function countingApp() {
  const source = new Subject();
  const state = { open: 0, source };
  const counted = (handler) => (input, ctx) => {
    const output = handler(input, ctx);
    return output?.pipe
      ? defer(() => (state.open++, output)).pipe(finalize(() => state.open--))
      : output;
  };
  const actions = Object.entries(POLICIES).flatMap(([policy, settings]) =>
    Object.entries(HANDLERS).map(([kind, handler]) =>
      action({
        name: `${policy}-${kind}`,
        timeoutMs: TIMEOUT_MS,
        handler: counted(handler),
        ...(settings as object),
      }),
    ),
  );
  return { app: appOf(...actions, resource({ name: 'state', source })), state };
}
