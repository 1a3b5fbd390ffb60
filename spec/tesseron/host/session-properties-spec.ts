import { expect } from 'chai';
import fc from 'fast-check';
import sinon from 'sinon';
import { action, resource } from 'tesseron-rx';
import { cancel, invoke, read, result, subscribe, unsubscribe } from 'tesseron-rx/testing';
import { appOf, openSession } from '../../support/apps.js';
import {
  countingApp,
  HANDLERS,
  POLICIES,
  SETTINGS,
  TIMEOUT_MS,
} from '../../support/counting-app.js';
import { playedOnce } from '../../support/played-once.js';

const pick = fc.nat(7);
const kinds = fc.constantFrom(...Object.keys(HANDLERS));
const percents = fc.array(fc.oneof(fc.integer({ min: -20, max: 120 }), fc.double()), {
  maxLength: 5,
});
const replies = fc.constantFrom(
  { result: { action: 'accept', content: 'yes' } },
  { result: { action: 'decline' } },
  { error: { code: -32007, message: 'No' } },
  { error: null },
);
const steps = fc.array(
  fc.oneof(
    {
      weight: 6,
      arbitrary: fc.record({
        type: fc.constant('invoke'),
        policy: fc.constantFrom(...Object.keys(POLICIES)),
        kind: kinds,
        percents,
      }),
    },
    { weight: 3, arbitrary: fc.record({ type: fc.constant('answer'), pick, reply: replies }) },
    {
      weight: 3,
      arbitrary: fc.record({
        type: fc.constant('wait'),
        ms: fc.constantFrom(0, 5, 12, TIMEOUT_MS),
      }),
    },
    {
      weight: 4,
      arbitrary: fc.record({
        type: fc.constantFrom('cancel', 'cancel', 'repeat', 'subscribe', 'unsubscribe', 'read'),
        pick,
      }),
    },
    { weight: 1, arbitrary: fc.record({ type: fc.constant('garbage'), json: fc.jsonValue() }) },
  ),
  { maxLength: 40, size: 'max' },
);

/** Plays the steps. Unless it `closesEarly`, every deadline passes before the transport closes. */
async function play(script, closesEarly) {
  const clock = sinon.useFakeTimers({
    toFake: ['setInterval', 'clearInterval', 'setTimeout', 'clearTimeout', 'Date', 'performance'],
  });
  try {
    const { app, state } = countingApp();
    const { sent, send, close } = openSession(app);
    const invoked = [];
    const choose = (items, index) => items.at(-1 - (index % items.length));
    for (const step of script) {
      const id = choose(invoked, step.pick) ?? 'none';
      if (step.type === 'invoke')
        send(
          invoke(
            `${step.policy}-${step.kind}`,
            { percents: step.percents },
            { id: `i${invoked.push(`i${invoked.length + 1}`)}` },
          ),
        );
      else if (step.type === 'answer')
        send({
          jsonrpc: '2.0',
          id:
            choose(
              sent.filter((frame) => frame.method && frame.id),
              step.pick,
            )?.id ?? 0,
          ...step.reply,
        });
      else if (step.type === 'wait') await clock.tickAsync(step.ms);
      else if (step.type === 'cancel') send(cancel({ id }));
      else if (step.type === 'repeat')
        sent.some((frame) => !frame.method && frame.id === id) ||
          send({ ...invoke('none', {}, { id }), id: 'repeat' });
      else if (step.type === 'garbage') send(step.json);
      else
        send(
          {
            subscribe: subscribe('state', { id: `r${step.pick}` }),
            unsubscribe: unsubscribe({ id: `r${step.pick}` }),
            read: read('state', { id: 'read' }),
          }[step.type],
        );
    }
    if (!closesEarly) await clock.tickAsync(2 * TIMEOUT_MS);
    const sentBeforeClose = sent.length;
    close();
    const left = {
      subscriptions: state.open,
      watched: state.source.observed,
      timers: clock.countTimers(),
    };
    await clock.tickAsync(2 * TIMEOUT_MS);
    const framesOf = (id) =>
      sent.filter((frame) => (frame.method ? frame.params.invocationId : frame.id) === id);
    return { calls: invoked.map(framesOf), left, late: sent.slice(sentBeforeClose) };
  } finally {
    clock.restore();
  }
}

const outcomeOf = playedOnce(play);

const holds = (closesEarly, check) =>
  fc.assert(
    fc.asyncProperty(
      steps,
      closesEarly,
      async (script, early) => void check(await outcomeOf(script, early)),
    ),
    SETTINGS,
  );

describe('in any interleaving', () => {
  it('each invoke gets one answer while connected', () =>
    holds(fc.constant(false), ({ calls }) =>
      calls.forEach((frames) => expect(frames.filter(({ method }) => !method)).to.have.length(1)),
    ));

  it('nothing follows an answer', () =>
    holds(fc.boolean(), ({ calls }) =>
      calls.forEach(
        (frames) => expect(frames.slice(0, -1).filter(({ method }) => !method)).to.be.empty,
      ),
    ));

  it('percent is a whole number from 0 to 100 that never falls', () =>
    holds(fc.boolean(), ({ calls }) => {
      for (const frames of calls) {
        const sent = frames
          .map(({ params }) => params?.percent)
          .filter((percent) => percent !== undefined);
        sent.forEach((percent, index) =>
          expect(percent)
            .to.be.within(sent[index - 1] ?? 0, 100)
            .and.satisfy(Number.isInteger),
        );
      }
    }));

  it('nothing is left subscribed, scheduled or sending after the close', () =>
    holds(fc.boolean(), ({ left, late }) =>
      expect({ ...left, late }).to.deep.equal({
        subscriptions: 0,
        watched: false,
        timers: 0,
        late: [],
      }),
    ));
});

describe('for any JSON as frames', () => {
  const json = fc.jsonValue({ maxDepth: 2 });
  const often = (...values) =>
    fc.oneof({ weight: 3, arbitrary: fc.constantFrom(...values) }, { weight: 1, arbitrary: json });
  const some = (fields) => fc.record(fields, { requiredKeys: [] });
  const frame = fc.oneof(
    json,
    fc.record(
      {
        jsonrpc: often('2.0'),
        id: often(7, 'a', null),
        method: often(
          'actions/invoke',
          'actions/cancel',
          'resources/read',
          'resources/subscribe',
          'resources/unsubscribe',
          'tesseron/claimed',
          '__proto__',
        ),
        params: fc.oneof(
          json,
          some({
            name: often('echo'),
            invocationId: often('a'),
            subscriptionId: often('a'),
            input: json,
            client: json,
            agent: json,
          }),
        ),
      },
      { requiredKeys: ['jsonrpc', 'method'] },
    ),
    some({ jsonrpc: often('2.0'), id: often(1, 2), result: json, error: json }),
  );

  it('a request gets one answer, a notification or a response none, and the session serves on', () => {
    fc.assert(
      fc.property(fc.array(frame, { maxLength: 20 }), (frames: any[]) => {
        const { sent, send, close } = openSession(
          appOf(
            action({ name: 'echo', handler: (input) => input }),
            resource({ name: 'echo', read: () => 1 }),
          ),
        );
        for (const frame of frames) {
          send(frame);
          const answers = sent.splice(0);
          if (frame?.jsonrpc === '2.0' && typeof frame.method === 'string')
            expect(answers).to.have.length('id' in frame ? 1 : 0);
          else if (
            frame?.jsonrpc === '2.0' &&
            !('method' in frame) &&
            ('result' in frame || 'error' in frame)
          )
            expect(answers).to.be.empty;
          else expect(answers.length).to.be.at.most(1);
        }
        send(invoke('echo', { alive: true }));
        close();
        expect(sent).to.deep.equal([result({ alive: true })]);
      }),
      SETTINGS,
    );
  });
});
