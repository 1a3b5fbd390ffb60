import { expect } from 'chai';
import { forkJoin, NEVER, of } from 'rxjs';
import sinon from 'sinon';
import { ErrorCode } from 'tesseron-rx';
import {
  accept,
  cancel,
  elicitation,
  error,
  invoke,
  marbleSession,
  result,
} from 'tesseron-rx/testing';
import * as z from 'zod';
import { appWith, expectFrames, marbles } from '../../support/apps.js';

const i = invoke('run');
const mute = { capabilities: { elicitation: false } };
const yes = { action: 'accept' } as const;
const confirming = (settings?) =>
  appWith((_, ctx) => ctx.confirm$('Sure?', { strict: true }), settings);

describe('a dialog', () => {
  it('asks where the agent cannot, and a plain accept is a strict confirmation', () => {
    const app = confirming();
    const dialog = sinon.fake.returns(yes);
    app.useDialog(dialog);
    expectFrames(app, 'i', 'r', { i, r: result(true) }, mute);
    expect(dialog.firstArg).to.nested.include({
      kind: 'confirm',
      question: 'Sure?',
      actionName: 'run',
      'signal.aborted': false,
    });
  });

  it('leaves the question to an agent that can ask, unless it is to ask always', () => {
    const app = confirming();
    const frames = {
      i,
      q: elicitation('Sure?'),
      a: accept({ confirmed: true }),
      y: result(true),
      n: result(false),
    };
    app.useDialog(() => ({ action: 'decline' }));
    expectFrames(app, 'ia', 'qy', frames);
    app.useDialog(() => ({ action: 'decline' }), { always: true });
    expectFrames(app, 'i', 'n', frames);
  });

  it('shows in the capabilities while it is live', () => {
    const app = appWith((_, ctx) => ctx.agentCapabilities.elicitation);
    const live = app.useDialog(() => yes);
    expectFrames(app, 'i', 'r', { i, r: result(true) }, mute);
    live.unsubscribe();
    expectFrames(app, 'i', 'r', { i, r: result(false) }, mute);
  });

  it('gets one question at a time', () => {
    marbles(({ cold, hot, expectObservable, expectSubscriptions }) => {
      const answer$ = cold('--a', { a: yes });
      const app = appWith((_, ctx) => forkJoin([ctx.confirm$('1'), ctx.confirm$('2')]));
      app.useDialog(() => answer$);
      expectObservable(marbleSession(app, hot('i', { i }), mute)).toBe('----r', {
        r: result([true, true]),
      });
      expectSubscriptions(answer$.subscriptions).toBe(['^-!', '--^-!']);
    });
  });

  for (const [how, agent, host] of [
    ['a cancel', 'i-c', '--e'],
    ['a timeout', 'i', '--t'],
    ['a close', 'i-|', '--|'],
  ]) {
    it(`is unsubscribed, and its signal aborted, on ${how}`, () => {
      let signal;
      marbles(({ cold, hot, expectObservable, expectSubscriptions }) => {
        const answer$ = cold('-');
        const app = appWith((_, ctx) =>
          ctx.confirm$('Sure?', { timeoutMs: agent === 'i' ? 2 : 9 }),
        );
        app.useDialog((question) => (({ signal } = question), answer$));
        const frames = {
          i,
          c: cancel(),
          e: error(ErrorCode.Cancelled),
          t: error(ErrorCode.Timeout),
        };
        expectObservable(marbleSession(app, hot(agent, frames), mute)).toBe(host, frames);
        expectSubscriptions(answer$.subscriptions).toBe('^-!');
      });
      expect(signal.aborted).to.be.true;
    });
  }

  it('hands its question to the next newest when it is withdrawn, and to nobody after the last', () => {
    for (const [older, confirmed] of [
      [() => yes, true],
      [undefined, false],
    ] as any) {
      marbles(({ hot, expectObservable }) => {
        const app = confirming();
        if (older) app.useDialog(older);
        const newest = app.useDialog(() => NEVER);
        hot('--x').subscribe(() => newest.unsubscribe());
        expectObservable(marbleSession(app, hot('i', { i }), mute)).toBe('--r', {
          r: result(confirmed),
        });
      });
    }
  });

  it('has its answer validated', () => {
    const picks = z.object({ picks: z.array(z.enum(['a', 'b'])) });
    for (const [ask, answer, frame] of [
      [
        (ctx) => ctx.elicitAs$(picks, '?'),
        { ...yes, value: { picks: ['b'] } },
        result({ picks: ['b'] }),
      ],
      [
        (ctx) => ctx.elicitAs$(picks, '?'),
        { ...yes, value: { picks: ['c'] } },
        error(ErrorCode.HandlerError),
      ],
      [
        (ctx) => ctx.elicit$('?'),
        { ...yes, value: { response: 7 } },
        error(ErrorCode.InvalidParams),
      ],
      [(ctx) => ctx.confirm$('?'), true, result(false)],
      [
        (ctx) => ctx.confirm$('?', { strict: true }),
        { ...yes, value: { confirmed: false } },
        result(false),
      ],
    ] as any) {
      const app = appWith((_, ctx) => ask(ctx));
      app.useDialog(() => of(answer));
      expectFrames(app, 'i', 'f', { i, f: frame }, mute);
    }
  });
});
