// Compiled by types-spec.ts, and never run.
import { toStandardJsonSchema } from '@valibot/to-json-schema';
import { type } from 'arktype';
import { map, of, type Observable } from 'rxjs';
import { action, ActionContext, createApp, resource } from 'tesseron-rx';
import { fromZod3 } from 'tesseron-rx/zod3';
import * as v from 'valibot';
import * as z from 'zod';
import * as mini from 'zod/mini';
import * as z3 from 'zod/v3';

type Same<A, B> =
  (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

/** Compiles only if the value has exactly the expected type; `any` does not pass. */
declare const is: <Expected>() => <Actual>(
  value: Actual,
  ...mismatch: Same<Actual, Expected> extends true ? [] : [never]
) => Actual;

const zod4 = z.object({ n: z.number().default(1) });
const zodMini = mini.object({ n: mini._default(mini.number(), 1) });
const zod3 = fromZod3(z3.object({ n: z3.number().default(1) }));
const ark = type({ n: 'number = 1' });
const valibot = toStandardJsonSchema(v.object({ n: v.optional(v.number(), 1) }));

action({ name: 'a', input: zod4, output: zod4, handler: ({ n }) => ({ n: is<number>()(n) }) });
action({
  name: 'a',
  input: zodMini,
  output: zodMini,
  handler: ({ n }) => of({ n: is<number>()(n) }),
});
action({
  name: 'a',
  input: zod3,
  output: zod3,
  handler: async ({ n }) => ({ n: is<number>()(n) }),
});
action({
  name: 'a',
  input: ark,
  output: ark,
  handler: async ({ n }) => of({ n: is<number>()(n) }),
});
action({
  name: 'a',
  input: valibot,
  output: valibot,
  handler: ({ n }) => ({ n: is<number>()(n) }),
});

// @ts-expect-error The output does not fit.
action({ name: 'a', output: zod4, handler: () => ({ n: '1' }) });
// @ts-expect-error The output does not fit.
action({ name: 'a', output: zodMini, handler: () => of({ n: '1' }) });
// @ts-expect-error The output does not fit.
action({ name: 'a', output: zod3, handler: async () => ({ n: '1' }) });
// @ts-expect-error The output does not fit.
action({ name: 'a', output: ark, handler: () => ({ n: '1' }) });
// @ts-expect-error The output does not fit.
action({ name: 'a', output: valibot, handler: () => ({ n: '1' }) });

// A strict output is parsed, so its defaults may be left out.
action({ name: 'a', output: zod4, strictOutput: true, handler: () => ({}) });
// @ts-expect-error Nothing fills the default in.
action({ name: 'a', output: zod4, handler: () => ({}) });

// A literal keeps its type without `as const`.
const output = z.object({ state: z.enum(['on', 'off']), tags: z.array(z.string()) });
action({ name: 'a', output, handler: () => ({ state: 'on', tags: ['a'] }) });
action({ name: 'a', output, handler: async () => ({ state: 'on', tags: ['a'] }) });
action({ name: 'a', output, handler: () => of(1).pipe(map(() => ({ state: 'on', tags: ['a'] }))) });
action({ name: 'a', output, handler: (_input) => of({ state: 'on', tags: ['a'] }) });
action({
  name: 'a',
  output,
  input: zod4,
  handler: async ({ n }) => ({ state: n > 0 ? 'on' : 'off', tags: [] }),
});

// @ts-expect-error There is no such state.
action({ name: 'a', output, handler: async () => ({ state: 'dim', tags: [] }) });

const ctx = ActionContext.detached('a');
const length = action({
  name: 'a',
  input: z.object({ text: z.string().transform((text) => text.length) }),
  handler: ({ text }) => of(text),
});
is<Observable<number>>()(length.handler({ text: 1 }, ctx));
is<Observable<{ n: number }>>()(ctx.sampleAs$(zod4, ''));
is<Promise<{ n: number } | null>>()(ctx.elicitAs(zod4, ''));
is<Promise<boolean>>()(ctx.confirm(''));
of('a').pipe(
  ctx.trackProgress((value) => ({ message: is<string>()(value) })),
  map((value) => is<string>()(value)),
);

createApp({ id: 'a', name: 'A' }).register(
  length,
  resource({ name: 'r', source: of(1) }),
  action({ name: 'inline', input: zod4, handler: ({ n }) => is<number>()(n) }),
);
