import { expect } from 'chai';
import {
  BehaviorSubject,
  defer,
  EMPTY,
  finalize,
  map,
  NEVER,
  of,
  retry,
  takeUntil,
  timer,
  toArray,
} from 'rxjs';
import sinon from 'sinon';
import { ErrorCode, TesseronError } from 'tesseron-rx';
import {
  cancel,
  elicitation,
  error,
  invoke,
  marbleSession,
  progress,
  result,
  sampling,
  testAgent,
} from 'tesseron-rx/testing';
import * as z from 'zod';
import {
  appWith,
  expectFrames,
  failureOf,
  marbles,
  openSession,
  validator,
} from '../../support/apps.js';
import { fakeClock } from '../../support/cleanup.js';

const i = invoke('run');
const c = cancel();
const cancelled = error(ErrorCode.Cancelled);
const timedOut = error(ErrorCode.Timeout);

describe('an invocation', () => {
  for (const [kind, handler, output] of [
    ['a value', () => ({ a: 1 }), { a: 1 }],
    ['an array', () => [1, 2], [1, 2]],
    ['a string', () => 'abc', 'abc'],
    ['false', () => false, false],
    ['nothing', () => undefined, null],
    ['a function', () => () => 1, null],
    ['a Promise', async () => 1, 1],
    ['an Observable', () => of(1, 2, 3), 3],
    ['an empty Observable', () => EMPTY, null],
    ['a Promise of an Observable', async () => of(1, 2), 2],
  ]) {
    it(`answers a handler that returns ${kind}`, async () => {
      expect(await testAgent(appWith(handler)).call('run')).to.deep.equal(output);
    });
  }

  it("answers with an Observable's last value when it completes, and sends no emission as progress", () => {
    marbles(({ cold, hot, expectObservable }) => {
      const app = appWith(() => cold('-a-b-|'));
      expectObservable(marbleSession(app, hot('-i', { i }))).toBe('------r', { r: result('b') });
    });
  });

  it('answers -32003 for an unknown action', () => {
    expectFrames(
      appWith(() => 1),
      'i',
      'e',
      {
        i: invoke('toString'),
        e: error(ErrorCode.ActionNotFound, { message: 'Action not found: toString' }),
      },
    );
  });

  it('answers -32004 with every issue, and never runs the handler', async () => {
    const handler = sinon.spy();
    const app = appWith(handler, { input: z.object({ a: z.number(), b: z.array(z.string()) }) });
    const { code, data } = await failureOf(testAgent(app).call('run', { b: [1] }));
    expect(code).to.equal(ErrorCode.InputValidation);
    expect(data).to.deep.equal([
      { message: 'Invalid input: expected number, received undefined', path: ['a'] },
      { message: 'Invalid input: expected string, received number', path: ['b', 0] },
    ]);
    expect(handler.called).to.be.false;
  });

  it('takes a missing or null input for {}', () => {
    const app = appWith((input) => input, { input: z.object({ n: z.number().default(1) }) });
    const missing = { ...i, params: { name: 'run', invocationId: '1' } };
    expectFrames(app, 'mn', 'rr', { m: missing, n: invoke('run', null), r: result({ n: 1 }) });
  });

  for (const [kind, thrown, answer] of [
    ['an Error', new Error('No stock'), { code: -32005, message: 'No stock' }],
    [
      'an object with a message',
      { status: 404, message: 'Http failure' },
      { code: -32005, message: 'Http failure' },
    ],
    ['a string', 'plain', { code: -32005, message: 'plain' }],
    ['undefined', undefined, { code: -32005, message: 'undefined' }],
    [
      'an object that cannot be shown',
      Object.create(null),
      { code: -32005, message: 'Unknown error' },
    ],
    [
      'a revoked Proxy',
      (({ proxy, revoke }) => (revoke(), proxy))(Proxy.revocable({}, {})),
      { code: -32005, message: 'Unknown error' },
    ],
    [
      'a TesseronError',
      new TesseronError(-1, 'Mine', { why: 1 }),
      { code: -1, message: 'Mine', data: { why: 1 } },
    ],
  ]) {
    it(`answers a handler that throws ${kind}, with no stack`, () => {
      const { sent, send } = openSession(
        appWith(() => {
          throw thrown;
        }),
      );
      send(i);
      expect(sent).to.deep.equal([{ jsonrpc: '2.0', id: '1', error: answer }]);
    });
  }

  it('refuses a duplicate id, and leaves the first untouched', () => {
    const frames = {
      i,
      j: { ...i, id: 'again' },
      e: error(ErrorCode.InvalidParams, { id: 'again' }),
      r: result(0),
    };
    expectFrames(
      appWith(() => timer(3)),
      'ij---i',
      '-e-r----r',
      frames,
    );
  });

  it('refuses an invocation past the limit, until one has answered', () => {
    const e = error(ErrorCode.InternalError, {
      id: '2',
      message: 'Over the limit: limits.invocations is 1',
    });
    const frames = {
      i,
      j: invoke('run', {}, { id: '2' }),
      e,
      r: result(0),
      s: result(0, { id: '2' }),
    };
    expectFrames(
      appWith(() => timer(2)),
      'ij-j',
      '-er--s',
      frames,
      { limits: { invocations: 1 } },
    );
  });
});

describe('cancellation', () => {
  for (const [reason, agent, subscription, host, code] of [
    ['cancelled', '-i-c', '-^-!', '---e', ErrorCode.Cancelled],
    ['timeout', '-i', '-^----!', '------e', ErrorCode.Timeout],
    ['closed', '-i-|', '-^-!', '---|', ErrorCode.TransportClosed],
  ]) {
    it(`is one signal, and unsubscribes the handler: ${reason}`, () => {
      let ctx;
      const heard = [];
      marbles(({ cold, hot, expectObservable, expectSubscriptions }) => {
        const work$ = cold('-');
        const app = appWith(
          (_, context) => {
            ctx = context;
            expect([ctx.cancelled, ctx.signal.aborted]).to.deep.equal([false, false]);
            ctx.cancellation$.subscribe((why) =>
              heard.push([why, ctx.cancelled, ctx.signal.aborted]),
            );
            return work$;
          },
          { timeoutMs: 5 },
        );
        expectObservable(marbleSession(app, hot(agent, { i, c }))).toBe(host, { e: error(code) });
        expectSubscriptions(work$.subscriptions).toBe(subscription);
      });
      expect(heard).to.deep.equal([[reason, true, true]]);
      expect(ctx.signal.reason).to.be.instanceOf(TesseronError).and.include({ code });
    });

    it(`reaches a late subscriber at once, and fails questions with the same error: ${reason}`, () => {
      let ctx;
      const failures = [];
      const app = appWith(
        (_, context) => {
          ctx = context;
          ctx.sample$('?').subscribe({ error: (failure) => failures.push(failure) });
          return NEVER;
        },
        { timeoutMs: 5 },
      );
      expectFrames(app, agent, `-q${(host as string).slice(2)}`, {
        i,
        c,
        q: sampling('?'),
        e: error(code),
      });
      marbles(({ expectObservable }) =>
        expectObservable(ctx.cancellation$).toBe('(r|)', { r: reason }),
      );
      expect(failures).to.have.ordered.members([ctx.signal.reason]);
    });
  }

  it('completes empty after a normal answer, and ignores a late cancel', () => {
    let ctx;
    expectFrames(
      appWith((_, context) => void (ctx = context)),
      'ic',
      'r-',
      { i, c, r: result() },
    );
    marbles(({ expectObservable }) => expectObservable(ctx.cancellation$).toBe('|'));
    expect([ctx.cancelled, ctx.signal.aborted]).to.deep.equal([false, false]);
  });

  it('cannot be turned into a result', () => {
    const app = appWith((_, ctx) => NEVER.pipe(takeUntil(ctx.cancellation$), toArray()));
    expectFrames(app, 'i-c', '--e', { i, c, e: cancelled });
  });

  it('touches only the invocation that it names', () => {
    const frames = {
      i,
      j: invoke('run', {}, { id: '2' }),
      c,
      e: cancelled,
      r: result(0, { id: '2' }),
    };
    expectFrames(
      appWith(() => timer(4)),
      'ijc',
      '--e--r',
      frames,
    );
  });

  it('sends nothing after the answer', () => {
    const app = appWith((_, ctx) =>
      NEVER.pipe(
        finalize(() => [
          ctx.progress({ percent: 1 }),
          ctx.log('bye'),
          ctx.confirm$('?').subscribe({ error: () => undefined }),
        ]),
      ),
    );
    expectFrames(app, 'i-c', '--e', { i, c, e: cancelled });
  });

  it('ends a question that is retried without limit', () => {
    expectFrames(
      appWith((_, ctx) => ctx.confirm$('?').pipe(retry())),
      'i-c',
      'q-e',
      { i, c, q: elicitation('?'), e: cancelled },
    );
    expectFrames(
      appWith((_, ctx) => ctx.confirm$('?').pipe(retry())),
      'i-|',
      'q-|',
      { i, q: elicitation('?') },
    );
  });

  it('leaves no unhandled rejection behind a question that nobody awaits', async () => {
    const unhandled = sinon.spy();
    process.once('unhandledRejection', unhandled);
    const app = appWith((_, ctx) => (void ctx.confirm('?'), NEVER));
    const call = testAgent(app, { onElicit: () => NEVER }).call('run');
    call.cancel();
    expect(await failureOf(call)).to.include({ code: ErrorCode.Cancelled });
    await new Promise(setImmediate);
    process.off('unhandledRejection', unhandled);
    expect(unhandled.called).to.be.false;
  });

  it('never starts a handler that was cancelled during async validation', async () => {
    for (const settings of [{}, { concurrency: 'concat' }]) {
      const handler = sinon.spy();
      const validation = Promise.resolve({ value: {} });
      const { sent, send } = openSession(
        appWith(handler, { input: validator(() => validation), ...settings }),
      );
      send(i, c);
      await new Promise(setImmediate);
      expect(sent.map((frame) => frame.error.code)).to.deep.equal([ErrorCode.Cancelled]);
      expect(handler.called).to.be.false;
    }
  });
});

describe('the deadline', () => {
  it('counts the time that a handler works before it returns', () => {
    const clock = fakeClock();
    const { send, sent } = openSession(appWith(() => (clock.tick(190), NEVER), { timeoutMs: 200 }));
    send(invoke('run'));
    clock.tick(10);
    expect(sent).to.have.nested.property('[0].error.code', ErrorCode.Timeout);
  });
  it('is 60 s by default', () => {
    expectFrames(
      appWith(() => NEVER),
      'i',
      '60s e',
      { i, e: error(ErrorCode.Timeout, { message: 'run timed out after 60000 ms' }) },
    );
  });

  for (const [path, settings] of [
    ['directly', {}],
    ['through middleware', { use: [(_, next) => next()] }],
  ] as const) {
    it(`suggests take(1) for an Observable that emitted but never completed, ${path}`, () => {
      const message =
        'run timed out after 5 ms: its Observable emitted but never completed; try take(1)';
      expectFrames(
        appWith(() => new BehaviorSubject(1), { timeoutMs: 5, ...settings }),
        'i',
        '-----e',
        { i, e: error(ErrorCode.Timeout, { message }) },
      );
    });
  }

  it('can be longer than a platform timer, or endless', async () => {
    expectFrames(
      appWith(() => NEVER, { timeoutMs: 2 ** 31 + 5 }),
      'i',
      `${2 ** 31 + 5}ms e`,
      { i, e: timedOut },
    );
    expectFrames(
      appWith(() => NEVER, { timeoutMs: Infinity }),
      'i',
      '-',
      { i },
    );
    for (const timeoutMs of [2 ** 31, Infinity]) {
      expect(await testAgent(appWith(() => timer(5), { timeoutMs })).call('run')).to.equal(0);
    }
  });
});

describe('a closed transport', () => {
  it('fails every later request with -32010, before any capability check', async () => {
    let ctx;
    const agent = testAgent(appWith((_, context) => ((ctx = context), NEVER)));
    const call = agent.call('run');
    agent.close();
    const schema = z.object({});
    for (const asked of [
      call,
      ctx.sample('?'),
      ctx.sampleAs(schema, '?'),
      ctx.confirm('?'),
      ctx.elicit('?'),
      ctx.elicitAs(schema, '?'),
    ]) {
      expect(await failureOf(asked)).to.include({ code: ErrorCode.TransportClosed });
    }
  });

  it('is what unsubscribing means', () => {
    let ctx;
    const { send, subscription } = openSession(appWith((_, context) => ((ctx = context), NEVER)));
    send(i);
    subscription.unsubscribe();
    expect(ctx.signal.reason.code).to.equal(ErrorCode.TransportClosed);
  });

  it('never lets a leftover handler write into the next connection', () => {
    const contexts = [];
    const app = appWith((_, ctx) => defer(() => (contexts.push(ctx), NEVER)).pipe(map(String)));
    const [first, second] = [openSession(app), openSession(app)];
    first.send(i);
    first.close();
    second.send(i);
    contexts.forEach((ctx, percent) => ctx.progress({ percent }));
    expect(first.sent).to.deep.equal([]);
    expect(second.sent).to.deep.equal([progress({ percent: 1 })]);
    second.close();
  });
});
