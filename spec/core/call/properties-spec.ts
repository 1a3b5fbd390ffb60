import { expect } from 'chai';
import fc from 'fast-check';
import { map, Subject, timer } from 'rxjs';
import sinon from 'sinon';
import { localHandle } from '../../../lib/core/app/app.js';
import { ALL_CAPABILITIES } from '../../../lib/protocol/shapes.js';
import { OnceSubject } from '../../../lib/util/operators/once-subject.js';
import {
  countingApp,
  HANDLERS,
  POLICIES,
  SETTINGS,
  TIMEOUT_MS,
} from '../../support/counting-app.js';
import { playedOnce } from '../../support/played-once.js';

const USERS = ['first', 'second'];
const user = fc.constantFrom(...USERS);
const steps = fc.array(
  fc.oneof(
    {
      weight: 8,
      arbitrary: fc.record({
        type: fc.constant('call'),
        user,
        policy: fc.constantFrom(...Object.keys(POLICIES)),
        kind: fc.constantFrom(...Object.keys(HANDLERS)),
        percents: fc.array(fc.oneof(fc.integer({ min: -20, max: 120 }), fc.double()), {
          maxLength: 5,
        }),
      }),
    },
    {
      weight: 3,
      arbitrary: fc.record({ type: fc.constant('wait'), ms: fc.constantFrom(0, 5, 12) }),
    },
    {
      weight: 3,
      arbitrary: fc.record({ type: fc.constantFrom('cancel', 'leave'), pick: fc.nat() }),
    },
    { weight: 1, arbitrary: fc.record({ type: fc.constant('close'), user }) },
  ),
  { maxLength: 40, size: 'max' },
);

/** Plays the steps with a handle for each of two principals, and lets every deadline pass. */
async function play(script) {
  const clock = sinon.useFakeTimers({
    toFake: ['setInterval', 'clearInterval', 'Date', 'performance'],
  });
  try {
    const { app, state } = countingApp();
    const [calls, trace, asked, ran] = [[], [], [], []];
    app.trace$.subscribe((entry) => trace.push(entry));
    app.use(({ ctx }, next) => (ran.push([ctx.principal.id, ctx.invocationId]), next()));
    const callerOf = (id) => {
      const answer$ = ({ invocationId }) => (
        asked.push([id, invocationId]),
        timer(7).pipe(map(() => ({ action: 'accept' })))
      );
      const [agent, capabilities] = [{ id, name: id }, ALL_CAPABILITIES];
      return {
        agent,
        capabilities,
        sample$: answer$,
        elicit$: answer$,
        closed$: new OnceSubject(),
      };
    };
    const callers: any = Object.fromEntries(USERS.map((id) => [id, callerOf(id)]));
    for (const step of script) {
      const picked = calls[step.pick % calls.length];
      if (step.type === 'wait') await clock.tickAsync(step.ms);
      if (step.type === 'close') callers[step.user].closed$.next();
      if (step.type === 'cancel' && picked)
        Object.assign(picked, { wasStopped: true }).cancel$.next();
      if (step.type === 'leave' && picked)
        Object.assign(picked, { wasStopped: true, hasLeft: true }).subscription.unsubscribe();
      if (step.type !== 'call') continue;
      const [name, invocationId] = [`${step.policy}-${step.kind}`, `${step.user}-${calls.length}`];
      const call: any = { ...step, name, invocationId, cancel$: new Subject(), events: [] };
      calls.push(call);
      call.subscription = localHandle(app, { principal: { id: step.user } })
        .call$({ name, invocationId, input: step, cancel$: call.cancel$ }, callers[step.user])
        .subscribe((event) => call.events.push(event));
    }
    await clock.tickAsync(2 * TIMEOUT_MS);
    for (const call of calls)
      call.traced = trace.filter((entry) => entry.invocationId === call.invocationId);
    const cancels = calls.filter(({ cancel$ }) => cancel$.observed).length;
    return { calls, asked, ran, left: { work: state.open, cancels, timers: clock.countTimers() } };
  } finally {
    clock.restore();
  }
}

const outcomeOf = playedOnce(play);

const holds = (check) =>
  fc.assert(
    fc.asyncProperty(steps, async (script) => void check(await outcomeOf(script))),
    { ...SETTINGS, numRuns: 150 },
  );

describe("in any interleaving of two principals' calls in the core", () => {
  it('each has one outcome, and nothing after it, for its caller and in the trace', () =>
    holds(({ calls }) => {
      for (const { events, traced, hasLeft } of calls)
        for (const seen of hasLeft ? [traced] : [events, traced])
          expect(seen.map(({ type }) => type).join()).to.match(
            /^started(,(progress|log|question|answer|consent))*,settled$/,
          );
    }));

  it('percent is a whole number that never falls', () =>
    holds(({ calls }) => {
      for (const { events } of calls) {
        const percents = events.flatMap(({ percent }) => percent ?? []);
        expect(percents).to.deep.equal(percents.map(Math.floor).sort((a, b) => a - b));
      }
    }));

  it('nothing is left subscribed or scheduled', () =>
    holds(({ left }) => expect(left).to.deep.equal({ work: 0, cancels: 0, timers: 0 })));

  it('nothing crosses from one principal to the other', () =>
    holds(({ calls, asked, ran }) => {
      for (const [user, invocationId] of [...asked, ...ran]) expect(invocationId).to.include(user);
      calls.forEach(({ user, name, traced, wasStopped }, index) => {
        expect(traced.map(({ principal }) => principal.id)).to.have.members(traced.map(() => user));
        const wasReplaced = calls
          .slice(index + 1)
          .some((later) => later.user === user && later.name === name);
        if (!wasStopped && !wasReplaced) expect(traced.at(-1).outcome).not.to.equal('cancelled');
      });
    }));
});
