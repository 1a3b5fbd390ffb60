// One replica, served by the code in docs/deploying.md. It prints its calls' events.
import {
  concatMap,
  defaultIfEmpty,
  firstValueFrom,
  fromEvent,
  map,
  NEVER,
  range,
  take,
  tap,
  timer,
} from 'rxjs';
import { action, createApp, resource } from 'tesseron-rx';
import * as z from 'zod';

const [name, docCode] = process.argv.slice(2);
const { serve } = await import(docCode);

/** The test sends this signal to let calls go on. */
const released$ = fromEvent(process, 'SIGUSR2').pipe(map(() => name));
// With no listener, it would end the process.
released$.subscribe();

const app = createApp({ id: 'replica', name });
app.register(
  action({ name: 'where', handler: () => name }),
  action({ name: 'hold', concurrency: 'exhaust', handler: () => released$.pipe(take(1)) }),
  action({
    name: 'report',
    handler(_, ctx) {
      ctx.progress({ percent: 50 });
      return firstValueFrom(released$);
    },
  }),
  action({
    name: 'silent',
    input: z.object({ ms: z.number() }),
    handler: ({ ms }) => timer(ms).pipe(map(() => name)),
  }),
  action({
    name: 'ask',
    handler: async (_, ctx) => ((await ctx.confirm('Go on?')) ? name : 'declined'),
  }),
  action({
    name: 'measure',
    input: z.object({ text: z.string() }),
    handler: ({ text }) => text.length,
  }),
  action({
    name: 'pay',
    concurrency: 'exhaust',
    handler: (_, ctx) => {
      const print = (type) =>
        console.log(JSON.stringify({ type, id: ctx.invocationId, at: Date.now() }));
      return timer(40).pipe(
        tap({ subscribe: () => print('took turn'), finalize: () => print('left turn') }),
      );
    },
  }),
  action({
    name: 'once',
    task: { waitMs: 200 },
    handler: () => timer(600).pipe(map(() => 'done')),
  }),
  action({
    name: 'count',
    task: { checkpoint: z.int(), attempts: 20, waitMs: 200 },
    handler: (_, { task }) =>
      range((task.saved ?? 0) + 1, 10 - (task.saved ?? 0)).pipe(
        concatMap((n) => timer(150).pipe(concatMap(() => task.save$(n)))),
        defaultIfEmpty(10),
      ),
  }),
  resource({
    name: 'clock',
    uri: 'replica://clock',
    source: timer(0, 200).pipe(map(() => Date.now())),
  }),
  resource({ name: 'releases', uri: 'replica://releases', source: released$, read: () => name }),
);
// A call that is refused its turn has a `started` event too, so this marks the handler's own start.
app.use(({ action, input }, next) => {
  console.log(JSON.stringify({ type: 'handling', actionName: action.name, input }));
  return next();
});
app.events$.subscribe((event) => console.log(JSON.stringify(event)));

serve(app, (request) => {
  const [, id] = /^Bearer ([a-z]+)/.exec(request.headers.get('authorization')) ?? [];
  return id === 'stalled' ? NEVER : id && { id };
});
