import { map, timer } from 'rxjs';
import * as z from 'zod';
import { action, createApp, ErrorCode, TesseronError } from '../../dist/index.js';

/** A PNG of one pixel. */
export const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

/** Longer than opencode waits for a call that says nothing. */
export const SILENCE_MS = 65_000;

const OUTPUTS = {
  number: 42,
  array: [1, 2],
  null: null,
  digits: '7123',
  words: 'plain words',
  object: { id: 7 },
  empty: '',
  cutEmoji: 'smile 😀'.slice(0, -1),
  chart: { title: 'Sales', pages: [{ picture: `data:image/png;base64,${PNG}` }] },
  brokenImage: { picture: 'data:image/png;base64,' },
};

export function shopApp() {
  const app = createApp({ id: 'shop', name: 'Shop' });
  app.register(
    action({
      name: 'give',
      input: z.object({ kind: z.enum(Object.keys(OUTPUTS)) }),
      handler: ({ kind }) => OUTPUTS[kind],
    }),
    action({
      name: 'double',
      input: z.strictObject({ n: z.int() }),
      handler: ({ n }) => ({ doubled: n * 2 }),
    }),
    action({
      name: 'search',
      input: z.object({ $top: z.int().optional(), word: z.string().regex(/^(?!-)\w+$/) }),
      handler: (input) => input,
    }),
    action({ name: 'whoami', handler: (_, ctx) => ({ user: ctx.principal?.id }) }),
    action({
      name: 'fail',
      handler() {
        throw new TesseronError(ErrorCode.HandlerError, 'Out of stock');
      },
    }),
    action({
      name: 'ask',
      handler: async (_, ctx) => ({ agreed: await ctx.confirm('Delete everything?') }),
    }),
    action({
      name: 'export',
      task: { waitMs: 500 },
      handler: () => timer(2000).pipe(map(() => ({ rows: 7 }))),
    }),
    action({
      name: 'wait',
      timeoutMs: 2 * SILENCE_MS,
      handler: () => timer(SILENCE_MS).pipe(map(() => 'waited')),
    }),
  );
  return app;
}
