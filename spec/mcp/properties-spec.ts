import { setImmediate as turn } from 'node:timers/promises';
import { expect } from 'chai';
import fc from 'fast-check';
import { concatMap, defer, from, map, NEVER, of, Subject, throwError, timer } from 'rxjs';
import { action, resource } from 'tesseron-rx';
import { mcpHandler } from 'tesseron-rx/mcp';
import { appOf } from '../support/apps.js';
import { as, authenticate, counted, initializeParams, legacy, modern } from './support.js';

const SETTINGS = { seed: 20_261_226, numRuns: 40 };
const USERS = ['ann', 'bob'];
const URI = 'tesseron://test/mine';

/** Whatever a call sends out carries its principal's secret. */
const secretOf = (user) => `secret-of-${user}`;

const ENDINGS = {
  value: (secret) => of(secret),
  cut: (secret) => of(secret.repeat(200)),
  failing: (secret) => throwError(() => new Error(secret)),
  slow: (secret) => timer(3).pipe(map(() => secret)),
  silent: () => NEVER,
  asking: (secret, ctx) => ctx.confirm$(secret).pipe(concatMap(() => ctx.sample$(secret))),
};

const user = fc.constantFrom(...USERS);
const era = fc.constantFrom('2025', '2026');
const which = fc.nat(20);
const step = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({
      kind: fc.constant('call'),
      user,
      era,
      ending: fc.constantFrom(...Object.keys(ENDINGS), 'asking'),
      percents: fc.array(fc.integer({ min: -10, max: 120 }), { maxLength: 4 }),
    }),
  },
  // The user may well be another than the one whose call it is.
  {
    weight: 4,
    arbitrary: fc.record({
      kind: fc.constantFrom('answer', 'answer', 'cancel', 'page'),
      user,
      which,
    }),
  },
  { weight: 1, arbitrary: fc.record({ kind: fc.constant('drop'), which }) },
  { weight: 2, arbitrary: fc.record({ kind: fc.constantFrom('watch', 'change'), user, era }) },
);

function makeWorld() {
  const changes = { ann: new Subject(), bob: new Subject() };
  const sources = [];
  const tracked = (source$) => (sources.push(counted(source$)), sources.at(-1));
  const handler = ({ ending, percents }: any, ctx) => {
    const secret = secretOf(ctx.principal.id);
    ctx.log(secret);
    return tracked(
      defer(() => {
        from(percents).subscribe((percent) => ctx.progress({ percent, message: secret }));
        return ENDINGS[ending](secret, ctx);
      }),
    );
  };
  const app = appOf(
    action({ name: 'run', handler }),
    resource({ name: 'mine', sourceFor: ({ principal }) => tracked(changes[principal.id]) }),
  );
  const events = [];
  app.events$.subscribe((event) => events.push(event));
  const options = { authenticate, maskErrors: false, drainMs: 0, limits: { resultChars: 1000 } };
  return { changes, sources, events, handler: mcpHandler(app, options) };
}

async function play(steps) {
  const { changes, sources, events, handler } = makeWorld();
  const requests = [];
  function send(user, init, facts = {}) {
    const abort = new AbortController();
    const request = {
      user,
      messages: [],
      drop: () => abort.abort(),
      isDropped: false,
      ...facts,
    } as any;
    const headers = { ...init.headers, ...as(user) };
    request.head = handler.fetch(
      new Request('http://x.test/', { ...init, headers, signal: abort.signal }),
    );
    request.ended = request.head
      .then(async ({ body }) => {
        for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? [])
          for (const [json] of text.matchAll(/\{.*/g)) request.messages.push(JSON.parse(json));
      })
      .catch((error) => expect(abort.signal.aborted, String(error)).to.be.true);
    requests.push(request);
    return request;
  }

  const sessions = {};
  for (const user of USERS) {
    const opened = await send(
      user,
      legacy({ id: 0, method: 'initialize', params: initializeParams }),
    ).head;
    sessions[user] = { 'mcp-session-id': opened.headers.get('mcp-session-id') };
    await send(user, { headers: { ...sessions[user], accept: 'text/event-stream' } }).head;
  }

  const calls = [];
  const changed = new Set();
  const _meta = { progressToken: 1, 'io.modelcontextprotocol/logLevel': 'debug' };
  const reply = { action: 'accept', role: 'assistant', model: 'm' };
  const answerTo = ({ method }) =>
    method.startsWith('sampling') ? { ...reply, content: { type: 'text', text: 'hm' } } : reply;
  const ACTS = {
    call({ user, era, ending, percents }) {
      const [id, params] = [
        requests.length,
        { name: 'run', arguments: { ending, percents }, _meta },
      ];
      const init =
        era === '2026'
          ? modern('tools/call', params)
          : legacy(
              { id, method: 'tools/call', params: { ...params, _meta: { progressToken: 1 } } },
              sessions[user],
            );
      calls.push(send(user, init, { id, era, isCall: true }));
    },
    answer({ user }, call) {
      const last = call?.messages.at(-1);
      if (last?.method && 'id' in last)
        send(user, legacy({ id: last.id, result: answerTo(last) }, sessions[call.user]));
      const { requestState, inputRequests } = last?.result ?? {};
      if (!requestState) return;
      const inputResponses = Object.fromEntries(
        Object.entries(inputRequests).map(([key, question]: any) => [key, answerTo(question)]),
      );
      const init = modern('tools/call', { name: 'run', requestState, inputResponses, _meta });
      calls.push(send(user, init, { era: '2026', isCall: true, isRetry: true }));
    },
    cancel({ user }, call) {
      if (call?.era !== '2025') return;
      send(
        user,
        legacy(
          { method: 'notifications/cancelled', params: { requestId: call.id } },
          sessions[call.user],
        ),
      );
      call.isDropped ||= user === call.user;
    },
    page({ user }, call) {
      const uri = call?.messages.at(-1)?.result?.content?.[1]?.uri;
      if (uri) send(user, modern('resources/read', { uri }));
    },
    drop(_, call) {
      if (call) Object.assign(call, { isDropped: true }).drop();
    },
    watch: ({ user, era }) =>
      era === '2026'
        ? send(
            user,
            modern('subscriptions/listen', { notifications: { resourceSubscriptions: [URI] } }),
          )
        : send(
            user,
            legacy(
              { id: requests.length, method: 'resources/subscribe', params: { uri: URI } },
              sessions[user],
            ),
          ),
    change: ({ user }) => (changed.add(user), changes[user].next(1)),
  };
  for (const step of steps) {
    ACTS[step.kind](step, calls[step.which % calls.length]);
    // A 2026 call gathers its questions for a moment before it answers.
    const call = calls.at(-1);
    const willAsk = step.ending === 'asking' || (step.kind === 'answer' && call?.isRetry);
    await (willAsk && call.era === '2026' ? call.ended : turn().then(() => turn()));
  }
  await handler.close();
  await Promise.all(requests.map(({ ended }) => ended));
  return { requests, calls, changed, sources, events };
}

describe('whatever two principals do over MCP', () => {
  it('each call has one outcome, progress rises, nothing crosses, and nothing is left', async () => {
    await fc.assert(
      fc.asyncProperty(
        fc.array(step, { minLength: 5, maxLength: 25, size: 'max' }),
        async (steps) => {
          const { requests, calls, changed, sources, events } = await play(steps);

          for (const { messages, isDropped } of calls) {
            const answers = messages.filter(({ method }) => !method);
            expect(answers.length).to.be.within(isDropped ? 0 : 1, 1);
            if (answers.length > 0) expect(messages.at(-1)).to.equal(answers[0]);
            const figures = messages.flatMap(({ params }) => params?.progress ?? []);
            expect(figures).to.deep.equal([...new Set(figures)].sort((a: any, b: any) => a - b));
          }

          const runs = new Map();
          for (const { invocationId, type } of events)
            runs.set(invocationId, [...(runs.get(invocationId) ?? []), type]);
          expect(runs.size).to.equal(calls.filter(({ isRetry }) => !isRetry).length);
          for (const types of runs.values())
            expect(types.join(' ')).to.match(/^started( log| progress)* settled$/);

          for (const { user, messages } of requests) {
            const heard = JSON.stringify(messages);
            expect(heard).not.to.include(secretOf(USERS.find((other) => other !== user)));
            if (!changed.has(user)) expect(heard).not.to.include('resources/updated');
          }
          expect(sources.filter(({ count$ }) => count$.value > 0)).to.be.empty;
        },
      ),
      SETTINGS,
    );
  }).timeout(60_000);
});
