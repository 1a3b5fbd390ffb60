// Compiled by types-spec.ts, and never run.
import type { HttpClient, HttpEvent } from '@angular/common/http';
import { toStandardJsonSchema } from '@valibot/to-json-schema';
import { type } from 'arktype';
import { map, of, type Observable, type OperatorFunction } from 'rxjs';
import { action, ActionContext, createApp, localClient, prompt, resource } from 'tesseron-rx';
import { mcpClient } from 'tesseron-rx/client';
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

// An overloaded function and a generic operator.
declare const http: HttpClient;
declare function body<T>(): OperatorFunction<HttpEvent<T>, T>;
declare function track<T>(ctx: ActionContext): OperatorFunction<HttpEvent<T>, T>;
const events = { observe: 'events' } as const;

action({ name: 'a', handler: () => http.post('/', {}, { observe: 'events' }).pipe(body()) });
action({
  name: 'a',
  input: zod4,
  handler: (input, ctx) => http.post('/', input, { observe: 'events' }).pipe(track(ctx)),
});
action({
  name: 'a',
  handler: () => http.post<{ id: number; at: Date }>('/', {}, events).pipe(body()),
});
action({
  name: 'a',
  output: zod4,
  handler: () => http.post<{ n: number }>('/', {}, events).pipe(body()),
});
action({
  name: 'a',
  output: zod4,
  handler: (_, ctx) => http.post<{ n: number }>('/', {}, events).pipe(track(ctx)),
});
action({ name: 'a', handler: () => http.post<unknown>('/', {}, events).pipe(body()) });
interface Lamp {
  state: 'on' | 'off';
  tags: string[];
}
action({ name: 'a', output, handler: () => http.post<Lamp>('/', {}, events).pipe(body()) });
action({
  name: 'a',
  output,
  handler: (_, ctx) => http.post<Lamp>('/', {}, events).pipe(track(ctx)),
});
// @ts-expect-error There is no such state.
action({ name: 'a', output, handler: () => of(1).pipe(map(() => ({ state: 'dim', tags: [] }))) });

// Streams that are pulled.
action({
  name: 'a',
  output: zod4,
  async *handler() {
    yield { n: 1 };
  },
});
action({ name: 'a', output: zod4, handler: () => new ReadableStream<{ n: number }>() });
declare function texts(): AsyncGenerator<{ n: string }>;
// @ts-expect-error The output does not fit.
action({ name: 'a', output: zod4, handler: texts });

action({
  name: 'a',
  input: { type: 'object', properties: { n: { type: 'number' } } },
  use: [undefined, null, false, (_, next) => next()],
  handler: (input) => is<Record<string, unknown>>()(input),
});
action({
  name: 'a',
  input: zod4,
  concurrency: 'concat',
  concurrencyKey: ({ n }) => String(is<number>()(n)),
  handler: () => 1,
});
prompt({
  name: 'a',
  input: zod4,
  handler: ({ n }) => [{ role: 'user', content: String(is<number>()(n)) }],
});

declare module 'tesseron-rx' {
  interface Principal {
    tenant?: string;
  }
}
action({
  name: 'a',
  allow: ({ tenant }) => tenant === 'a',
  handler: (_, { principal }) => is<string | undefined>()(principal?.tenant),
});

// A client's names, inputs and outputs come from the definitions.
export const served = {
  find: action({
    name: 'search',
    input: z.object({ query: z.string(), limit: z.int().default(10) }),
    handler: ({ query }) => of({ query, at: new Date(), tags: new Set(['a']) }),
  }),
  ping: action({ name: 'ping', handler: async () => 'pong' }),
  notAnAction: 7,
};
for (const client of [
  mcpClient<typeof served>('http://localhost'),
  localClient<typeof served>(createApp({ id: 'a', name: 'A' })),
]) {
  client
    .call$('search', { query: 'tea' })
    .subscribe(({ at, tags }) => [is<string>()(at), is<string[]>()(tags)]);
  client.call$('ping').subscribe((output) => output.toUpperCase());
  // @ts-expect-error The key of the record is not the action's name.
  client.call$('find', { query: 'tea' });
  // @ts-expect-error The query is required.
  client.call$('search', {});
  // @ts-expect-error The limit is a number.
  client.call$('search', { query: 'tea', limit: '5' });
}

// A task's checkpoint types what it saves.
action({
  name: 'count',
  task: { checkpoint: z.object({ done: z.int() }) },
  handler: (_, { task }) => {
    is<{ done: number } | undefined>()(task.saved);
    // @ts-expect-error `done` is a number.
    return task.save$({ done: 'all' });
  },
});
