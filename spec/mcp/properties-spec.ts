import { setImmediate as turn } from 'node:timers/promises';
import { expect } from 'chai';
import fc from 'fast-check';
import { concatMap, defer, from, map, NEVER, of, Subject, throwError, timer } from 'rxjs';
import { action, resource } from 'tesseron-rx';
import { mcpHandler } from 'tesseron-rx/mcp';
import { appOf } from '../support/apps.js';
import { playedOnce } from '../support/played-once.js';
import {
  as,
  authenticate,
  counted,
  initializeParams,
  legacy,
  modern,
  modernParams,
  openStdio,
} from './support.js';

const SETTINGS = { seed: 20_261_226, numRuns: 40 };
const USERS = ['ann', 'bob'];
const URI = 'tesseron://test/mine';

/** Whatever a call sends out, and whatever an answer brings in, carries its principal's secret. */
const secretOf = (user) => `secret-of-${user}`;

const ENDINGS = {
  value: (secret) => of(secret),
  cut: (secret) => of(secret.repeat(200)),
  failing: (secret) => throwError(() => new Error(secret)),
  slow: (secret) => timer(3).pipe(map(() => secret)),
  silent: () => NEVER,
  asking: (secret, ctx) => ctx.sample$(secret).pipe(concatMap((reply) => ctx.confirm$(reply))),
};

const user = fc.constantFrom(...USERS);
const era = fc.constantFrom('2025', '2026');
const which = fc.nat(20);
const ending = fc.constantFrom(...Object.keys(ENDINGS), 'asking');
const percents = fc.array(fc.integer({ min: -10, max: 120 }), { maxLength: 4 });
const step = fc.oneof(
  { weight: 4, arbitrary: fc.record({ kind: fc.constant('call'), user, era, ending, percents }) },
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
  function tracked(source$, mayPark = false) {
    sources.push(Object.assign(counted(source$), { mayPark }));
    return sources.at(-1);
  }
  const handler = ({ era, ending, percents }: any, ctx) => {
    const secret = secretOf(ctx.principal?.id);
    ctx.log(secret);
    return tracked(
      defer(() => {
        from(percents).subscribe((percent) => ctx.progress({ percent, message: secret }));
        return ENDINGS[ending](secret, ctx);
      }),
      era === '2026' && ending === 'asking',
    );
  };
  const app = appOf(
    action({ name: 'run', handler }),
    resource({ name: 'mine', sourceFor: ({ principal }) => tracked(changes[principal.id]) }),
  );
  const events = [];
  app.events$.subscribe((event) => events.push(event));
  const subscribed = () => sources.filter(({ count$ }) => count$.value > 0);
  return { app, changes, subscribed, events };
}

function endsInAQuestion({ messages }) {
  const last = messages.at(-1);
  return last && (last.method ? 'id' in last : last.result?.requestState);
}

const turns = () => turn().then(() => turn());

/** With `allLeave`, every connection drops before the server closes. */
async function playOverHttp(steps, allLeave) {
  const { app, changes, subscribed, events } = makeWorld();
  const options = { authenticate, maskErrors: false, drainMs: 0, limits: { resultChars: 1000 } };
  const handler = mcpHandler(app, options);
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
  const answerTo = ({ method }, user) =>
    method.startsWith('sampling')
      ? { role: 'assistant', model: 'm', content: { type: 'text', text: secretOf(user) } }
      : { action: 'accept' };
  const ACTS = {
    call({ user, era, ending, percents }) {
      const id = requests.length;
      const params = { name: 'run', arguments: { era, ending, percents }, _meta };
      const init =
        era === '2026'
          ? modern('tools/call', params)
          : legacy(
              { id, method: 'tools/call', params: { ...params, _meta: { progressToken: 1 } } },
              sessions[user],
            );
      calls.push(send(user, init, { id, era }));
    },
    answer({ user }, call) {
      const last = call?.messages.at(-1);
      if (last?.method && 'id' in last)
        send(user, legacy({ id: last.id, result: answerTo(last, user) }, sessions[call.user]));
      const { requestState, inputRequests } = last?.result ?? {};
      if (!requestState) return;
      const inputResponses = Object.fromEntries(
        Object.entries(inputRequests).map(([key, question]: any) => [
          key,
          answerTo(question, user),
        ]),
      );
      const init = modern('tools/call', { name: 'run', requestState, inputResponses, _meta });
      calls.push(send(user, init, { era: '2026', isRetry: true }));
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
    const candidates = step.kind === 'answer' ? calls.filter(endsInAQuestion) : calls;
    ACTS[step.kind](step, candidates[step.which % candidates.length]);
    // A 2026 call gathers its questions for a moment before it answers.
    const call = calls.at(-1);
    const willAsk = step.ending === 'asking' || (step.kind === 'answer' && call?.isRetry);
    await (willAsk && call.era === '2026' ? call.ended : turns());
  }
  const left = [];
  if (allLeave) {
    for (const request of requests) Object.assign(request, { isDropped: true }).drop();
    await turns();
    // A parked call has no connection to lose.
    left.push(...subscribed().filter(({ mayPark }) => !mayPark));
  }
  await handler.close();
  await Promise.all(requests.map(({ ended }) => ended));
  return { requests, calls, changed, events, left: [...left, ...subscribed()] };
}

/** One client makes all of its calls at once, and cancels some of them. */
async function playOnStdio(era, plans) {
  const { app, subscribed, events } = makeWorld();
  const { initialize, send, find, input, received, received$ } = openStdio(app);
  if (era === '2025') await initialize();
  received$.subscribe(({ id, method }) => method === 'ping' && send({ id, result: {} }));
  const calls = plans.map(({ ending, percents, isDropped }, index) => {
    const id = `call ${index}`;
    const params = {
      name: 'run',
      arguments: { era, ending, percents },
      _meta: { progressToken: id },
    };
    send({ id, method: 'tools/call', params: era === '2026' ? modernParams(params) : params });
    // Nobody answers a question here, but a 2026 request ends with it.
    const staysOpen = ending === 'silent' || (ending === 'asking' && era === '2025');
    return { id, isDropped: isDropped || staysOpen };
  });
  while (events.filter(({ type }) => type === 'started').length < calls.length) await turn();
  for (const { id, isDropped } of calls)
    if (isDropped) send({ method: 'notifications/cancelled', params: { requestId: id } });
    else await find((message) => message.id === id);
  await turns();
  const left = subscribed().filter(({ mayPark }) => !mayPark);
  input.end();
  await turns();
  const messagesOf = (id) =>
    received.filter((message) => (message.params?.progressToken ?? message.id) === id);
  return {
    calls: calls.map((call) => ({ ...call, messages: messagesOf(call.id) })),
    events,
    left: [...left, ...subscribed()],
  };
}

const PROPERTIES = {
  'each call has one outcome, and nothing after it'({ calls, events }) {
    for (const { messages, isDropped } of calls) {
      const answers = messages.filter(({ method }) => !method);
      expect(answers.length).to.be.within(isDropped ? 0 : 1, 1);
      if (answers.length > 0) expect(messages.at(-1)).to.equal(answers[0]);
    }
    const runs = new Map();
    for (const { invocationId, type } of events)
      runs.set(invocationId, [...(runs.get(invocationId) ?? []), type]);
    expect(runs.size).to.equal(calls.filter(({ isRetry }) => !isRetry).length);
    for (const types of runs.values())
      expect(types.join(' ')).to.match(/^started( log| progress)* settled$/);
  },
  'progress only rises'({ calls }) {
    for (const { messages } of calls) {
      const figures = messages.flatMap(({ params }) => params?.progress ?? []);
      expect(figures).to.deep.equal([...new Set(figures)].sort((a: any, b: any) => a - b));
    }
  },
  'nothing is left subscribed': ({ left }) => void expect(left).to.have.lengthOf(0),
};

function nothingCrosses({ requests, changed }) {
  for (const { user, messages } of requests) {
    const heard = JSON.stringify(messages);
    expect(heard).not.to.include(secretOf(USERS.find((other) => other !== user)));
    if (!changed.has(user)) expect(heard).not.to.include('resources/updated');
  }
}

function itHolds(properties, first, second, play) {
  const outcomeOf = playedOnce(play);
  for (const [name, check] of Object.entries<any>(properties))
    it(name, () =>
      fc.assert(
        fc.asyncProperty(first, second, async (...drawn) => check(await outcomeOf(...drawn))),
        SETTINGS,
      ),
    ).timeout(60_000);
}

describe('whatever two principals do over HTTP', () => {
  const steps = fc.array(step, { minLength: 5, maxLength: 25, size: 'max' });
  const properties = { ...PROPERTIES, 'nothing crosses from one to the other': nothingCrosses };
  itHolds(properties, steps, fc.boolean(), playOverHttp);
});

describe('whatever an MCP client does on stdio', () => {
  const plan = fc.record({ ending, percents, isDropped: fc.boolean() });
  itHolds(PROPERTIES, era, fc.array(plan, { minLength: 1, maxLength: 8 }), playOnStdio);
});
