// An app for recordings. CHANGED=1 changes one detail of most actions, which a test must notice.
import { appendFileSync, stat } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import {
  bindNodeCallback,
  count,
  forkJoin,
  from,
  interval,
  map,
  NEVER,
  Subscription,
  switchMap,
  take,
  tap,
  timer,
} from 'rxjs';
import { action, createApp, prompt, resource, TesseronError } from 'tesseron-rx';
import * as z from 'zod';

export const AWKWARD = '\'"`${process.exit(7)}` */ \\ \n\r\u2028 \x1b[2J\x9b \u202e \ud800 漢😀';

/** What `poll` leaves running. */
export const polls = new Subscription();

const either = (usual, changed) => (process.env.CHANGED ? changed : usual);

function noteRun(item) {
  appendFileSync(process.env.RUNS, `${item}\n`);
  console.log('The app adds', item);
}

/** The same actions twice: as Observables, and as NAMELater, behind a Promise. */
export function createShop() {
  const app = createApp({ id: 'shop', name: 'Shop', onError: () => {} });
  const items = [];
  const handlers = {
    add({ item }) {
      if (process.env.RUNS) noteRun(item);
      return { count: items.push(item) + either(0, 1) };
    },
    ship: ({ orders }, ctx) =>
      interval(20).pipe(
        take(orders),
        ctx.trackProgress((n) => ({ percent: ((n + 1) * either(100, 99)) / orders })),
        count(),
      ),
    chatter: (_, ctx) =>
      interval(1).pipe(
        take(3),
        tap((n) => ctx.log(either('Step', 'Stage'), { level: 'debug', meta: { n } })),
        ctx.trackProgress((n) => ({ message: `Step ${n}` })),
      ),
    refund: (_, ctx) => ctx.confirm$(either('Refund it?', 'Pay it back?')),
    wrap: (_, ctx) =>
      ctx.elicitAs$(z.object({ with: z.array(z.enum(['bow', either('card', 'tag')])) }), 'How?'),
    describe: (_, ctx) => ctx.sample$(either('Describe it', 'Praise it'), { maxTokens: 9 }),
    compare: (_, ctx) => forkJoin([ctx.sample$('First'), ctx.sample$(either('Second', 'Last'))]),
    fail() {
      throw new TesseronError(4711, 'Sold out', { left: either(0, 1) });
    },
    crash() {
      throw new Error(either('No database', 'No disk'));
    },
    hang: (_, ctx) => (ctx.progress({ percent: either(1, 2) }), NEVER),
    whoami: (_, ctx) => [ctx.principal?.id, ctx.agent.name, either(1, 2)],
    echo: (input, ctx) => (ctx.log(AWKWARD), either(input, null)),
    login: () => ({ accessToken: String(Math.random()), ratio: NaN, user: either('ada', 'bob') }),
    unlock: () => (app.register(action({ name: 'unlocked', handler: () => 1 })), either(1, 2)),
  };
  const search = ({ text }) => timer(100).pipe(map(() => text));
  const settings = {
    hang: { timeoutMs: 150 },
    search: { concurrency: either('switch', 'merge') },
    whoami: { allow: ({ scopes }) => scopes.includes('read') },
  };
  for (const [name, handler] of Object.entries<any>({ ...handlers, search })) {
    const later = (input, ctx) =>
      from(setTimeout(1)).pipe(switchMap(() => asObservable(handler(input, ctx))));
    app.register(
      action({ name, handler, ...settings[name] }),
      action({ name: `${name}Later`, handler: later, ...settings[name] }),
    );
  }
  app.register(
    action({ name: 'poll', handler: () => void polls.add(interval(1000).subscribe()) }),
    action({ name: 'stat', handler: () => bindNodeCallback(stat)('.').pipe(map(Boolean)) }),
    action({ name: 'frame', handler: () => timer(1000 / 60) }),
    action({ name: 'alarm', handler: () => timer(new Date(Date.now() + 30)) }),
    action({ name: 'addAsync', handler: async (input: any) => handlers.add(await input) }),
    resource({ name: 'items', read: () => either(items, []) }),
    prompt({ name: 'greet', handler: () => either('Hello', 'Hi') }),
  );
  return app;
}

const asObservable = (result) => (result?.subscribe ? result : [result]);

export const app = createShop();
