import { AsyncLocalStorage } from 'node:async_hooks';
import { expect } from 'chai';
import {
  catchError,
  defer,
  filter,
  finalize,
  map,
  NEVER,
  of,
  retry,
  Subject,
  tap,
  throwError,
  timeout,
  timer,
} from 'rxjs';
import sinon from 'sinon';
import { action, ErrorCode } from 'tesseron-rx';
import {
  cancel,
  elicitation,
  error,
  invoke,
  log,
  marbleSession,
  result,
  testAgent,
} from 'tesseron-rx/testing';
import * as z from 'zod';
import {
  appWith,
  boom,
  expectFrames,
  failureOf,
  marbles,
  openSession,
  validator,
} from '../../support/apps.js';
import { fakeClock } from '../../support/cleanup.js';

const [a, b, c] = ['a', 'b', 'c'].map((id) => invoke('run', {}, { id }));
const [A, B, C] = ['a', 'b', 'c'].map((id) => result('x', { id }));
const i = invoke('run');

describe('concurrency', () => {
  it('tears each call of concat down before the next starts, however it ended', () => {
    const steps = [];
    const handler = (_, { invocationId }) => {
      steps.push(`start ${invocationId}`);
      return timer(4).pipe(
        map(() => 'x'),
        finalize(() => steps.push(`end ${invocationId}`)),
      );
    };
    const frames = {
      a,
      b,
      c,
      A,
      C,
      d: invoke('run', {}, { id: 'd' }),
      D: result('x', { id: 'd' }),
    };
    expectFrames(appWith(handler, { concurrency: 'concat' }), 'abcd--k', '----A-K---C---D', {
      ...frames,
      k: cancel({ id: 'b' }),
      K: error(ErrorCode.Cancelled, { id: 'b' }),
    });
    expect(steps).to.deep.equal([...'abcd'].flatMap((id) => [`start ${id}`, `end ${id}`]));
  });

  it('fails a call whose key is a Promise, which would be one key for all', async () => {
    const app = appWith(() => 1, { concurrency: 'concat', concurrencyKey: async () => 'key' });
    const { message } = await failureOf(testAgent(app).call('run'));
    expect(message).to.include('concurrencyKey must answer at once');
  });

  function expectPolicy(settings, agent, host, subscriptions, frames = {}) {
    marbles(({ cold, hot, expectObservable, expectSubscriptions }) => {
      const work$ = cold('---(x|)');
      const all = { a, b, c, A, B, C, ...frames };
      expectObservable(
        marbleSession(
          appWith(() => work$, settings),
          hot(agent, all),
        ),
      ).toBe(host, all);
      expectSubscriptions(work$.subscriptions).toBe(subscriptions);
    });
  }

  it('merges by default', () => expectPolicy({}, 'ab', '---AB', ['^--!', '-^--!']));

  it('concat runs one call at a time, in order', () => {
    expectPolicy({ concurrency: 'concat' }, 'abc', '---A--B--C', ['^--!', '---^--!', '------^--!']);
  });

  it('concat never runs a queued call that was cancelled', () => {
    expectPolicy({ concurrency: 'concat' }, 'abxc', '--eA--C', ['^--!', '---^--!'], {
      x: cancel({ id: 'b' }),
      e: error(ErrorCode.Cancelled, { id: 'b' }),
    });
  });

  it('concat never runs a queued call that timed out', () => {
    const frames = {
      e: error(ErrorCode.Timeout, { id: 'a' }),
      f: error(ErrorCode.Timeout, { id: 'b' }),
    };
    expectPolicy({ concurrency: 'concat', timeoutMs: 2 }, '(ab)', '--(ef)', ['^-!'], frames);
  });

  it('concat never runs a queued call once the transport closes', () =>
    expectPolicy({ concurrency: 'concat' }, 'ab|', '--|', ['^-!']));

  it("concat answers a call before the next one's first frame", () => {
    const app = appWith((_, ctx) => (ctx.log('start'), timer(2).pipe(map(() => 'x'))), {
      concurrency: 'concat',
    });
    const frames = { a, b, A, B, l: log('start', { id: 'a' }), m: log('start', { id: 'b' }) };
    const { sent } = marbles(() => {
      const opened = openSession(app);
      opened.send(a, b);
      return opened;
    });
    expect(sent).to.deep.equal([frames.l, A, frames.m, B]);
  });

  it('concat drains a long queue of synchronous calls', () => {
    const first$ = new Subject();
    const { sent, send } = openSession(
      appWith((_, ctx) => (ctx.invocationId === '0' ? first$ : 1), { concurrency: 'concat' }),
    );
    for (let id = 0; id < 9000; id++) send(invoke('run', {}, { id: String(id) }));
    first$.complete();
    expect(sent.filter((frame) => frame.result).map(({ id }) => Number(id))).to.deep.equal([
      ...Array(9000).keys(),
    ]);
  });

  it('switch cancels the call that it replaces', () => {
    expectPolicy({ concurrency: 'switch' }, 'a-b', '--e--B', ['^-!', '--^--!'], {
      e: error(ErrorCode.Cancelled, { id: 'a' }),
    });
  });

  it('switch is not moved by an invalid call', () => {
    const frames = { x: invoke('run', { n: 'one' }), e: error(ErrorCode.InputValidation) };
    expectPolicy(
      { concurrency: 'switch', input: z.object({ n: z.number().optional() }) },
      'ax',
      '-e-A',
      ['^--!'],
      frames,
    );
  });

  it('exhaust refuses a call while busy', () => {
    const e = error(ErrorCode.HandlerError, {
      id: 'b',
      message: 'run is busy with an earlier call',
    });
    expectPolicy({ concurrency: 'exhaust' }, 'ab--c', '-e-A---C', ['^--!', '----^--!'], { e });
  });

  it('keeps the order of arrival when an earlier validation is slower', async () => {
    const ran = [];
    const input = validator((value) =>
      value.slow ? new Promise(setImmediate).then(() => ({ value })) : { value },
    );
    const agent = testAgent(
      appWith(({ slow }) => ran.push(slow), { concurrency: 'concat', input }),
    );
    await Promise.all([agent.call('run', { slow: true }), agent.call('run', { slow: false })]);
    expect(ran).to.deep.equal([true, false]);
  });

  it('holds across the sessions of one app', async () => {
    const app = appWith(() => NEVER, { concurrency: 'exhaust' });
    const first = testAgent(app);
    first.call('run');
    expect((await failureOf(testAgent(app).call('run'))).message).to.include('busy');
    first.close();
  });
});

describe('middleware', () => {
  const wrapIn = (name) => (_, next) => next().pipe(map((inner) => `${name}(${inner})`));

  it("nests from the app's first to the action's last, until it is withdrawn", async () => {
    const app = appWith(() => 'x', { use: [wrapIn('c'), wrapIn('d')] });
    const outer = app.use(wrapIn('a'));
    app.use(wrapIn('b'));
    expect(await testAgent(app).call('run')).to.equal('a(b(c(d(x))))');
    outer.unsubscribe();
    expect(await testAgent(app).call('run')).to.equal('b(c(d(x)))');
  });

  it('sees only validated calls, and may answer without the handler', async () => {
    const use = [sinon.spy(({ action, input, ctx }) => of([action.name, input, ctx.actionName]))];
    const agent = testAgent(appWith(boom, { input: z.object({ n: z.number().default(1) }), use }));
    expect(await agent.call('run')).to.deep.equal(['run', { n: 1 }, 'run']);
    expect(await failureOf(agent.call('run', { n: '' }))).to.include({
      code: ErrorCode.InputValidation,
    });
    expect(use[0].callCount).to.equal(1);
  });

  for (const [kind, wrap] of Object.entries({
    plain: (run) => run(),
    async: async (run) => run(),
    Observable: (run) => defer(() => of(run())),
  })) {
    it(`retries a handler that is ${kind}`, async () => {
      let runs = 0;
      const app = appWith(() => wrap(() => (++runs < 3 ? boom() : runs)), {
        use: [(_, next) => next().pipe(retry(2))],
      });
      expect(await testAgent(app).call('run')).to.equal(3);
    });
  }

  it('works with timeout, tap and catchError, on the one output', () => {
    const seen = [];
    const use = [
      (_, next) =>
        next().pipe(
          timeout(3),
          catchError(() => of('late')),
          tap((output) => seen.push(output)),
        ),
    ];
    expectFrames(
      appWith(() => NEVER, { use }),
      'i',
      '---r',
      { i, r: result('late') },
    );
    expectFrames(
      appWith(() => of(1, 2), { use }),
      'i',
      'r',
      { i, r: result(2) },
    );
    expect(seen).to.deep.equal(['late', 2]);
  });

  it('lets cancellation through, and does not retry after it', () => {
    const handler = sinon.spy((_, ctx) => ctx.confirm$('?'));
    const app = appWith(handler, {
      use: [
        (_, next) =>
          next().pipe(
            retry(),
            catchError(() => of('rescued')),
          ),
      ],
    });
    expectFrames(app, 'i-c', 'q-e', {
      i,
      c: cancel(),
      q: elicitation('?'),
      e: error(ErrorCode.Cancelled),
    });
    expect(handler.callCount).to.equal(1);
  });
});

describe('app.events$', () => {
  it('reports each step of an invocation, even without streaming', () => {
    marbles(({ hot, expectObservable }) => {
      const app = appWith((_, ctx) =>
        timer(2).pipe(tap(() => [ctx.progress({ percent: 5.5 }), ctx.log('hi')])),
      );
      const event = (type, detail) => ({ actionName: 'run', invocationId: '1', type, ...detail });
      marbleSession(app, hot('-i', { i }), {
        capabilities: { streaming: false },
        agent: { id: 'a', name: 'A' },
      }).subscribe();
      expectObservable(app.events$).toBe('-s-(plr)', {
        s: event('started', { input: {}, agent: { id: 'a', name: 'A' } }),
        p: event('progress', { percent: 5 }),
        l: event('log', { level: 'info', message: 'hi' }),
        r: event('settled', { outcome: 'succeeded', output: 0, durationMs: 2 }),
      });
    });
  });

  for (const [outcome, code, durationMs, agent, handler] of [
    ['failed', ErrorCode.HandlerError, 0, 'i', () => throwError(() => new Error('no'))],
    ['failed', ErrorCode.HandlerError, 0, 'i', () => 1n],
    ['cancelled', ErrorCode.Cancelled, 2, 'i-c', () => NEVER],
    ['timeout', ErrorCode.Timeout, 60_000, 'i', () => NEVER],
    ['closed', ErrorCode.TransportClosed, 1, 'i|', (_, ctx) => ctx.sample$('?')],
  ]) {
    it(`reports the outcome ${outcome} of ${handler}`, () => {
      const app = appWith(handler);
      const events = [];
      app.events$.subscribe((event) => events.push(event));
      marbles(({ hot }) => marbleSession(app, hot(agent, { i, c: cancel() })).subscribe());
      expect(events).to.have.length(2);
      expect(events[1])
        .to.include({ type: 'settled', outcome, durationMs })
        .and.to.have.nested.property('error.code', code);
    });
  }
});

describe('a queued call', () => {
  it("runs in its own caller's AsyncLocalStorage store", async () => {
    const users = new AsyncLocalStorage();
    const slowly = validator(async (value) => ({ value }));
    for (const input of [undefined, slowly]) {
      const handler = () => new Promise(setImmediate).then(() => users.getStore());
      const agent = testAgent(appWith(handler, { concurrency: 'concat', input }));
      const calls = ['a', 'b', 'c'].map((user) => users.run(user, () => agent.call('run')));
      expect(await Promise.all(calls)).to.deep.equal(['a', 'b', 'c']);
    }
  });

  it('waits for a call of the same name that was registered earlier', () => {
    marbles(({ cold, hot, expectObservable }) => {
      const settings = { concurrency: 'concat', handler: () => cold('---(x|)') } as const;
      const app = appWith(settings.handler, settings);
      hot('-x').subscribe(() => app.register(action({ name: 'run', ...settings })));
      const answers$ = marbleSession(app, hot('a-b', { a, b })).pipe(
        filter((frame) => 'id' in frame),
      );
      expectObservable(answers$).toBe('---A--B', { A, B });
    });
  });

  it('keeps its deadline and its duration when the clock jumps', () => {
    for (const jumpMs of [3_600_000, -3_600_000]) {
      const clock = fakeClock();
      const app = appWith(() => timer(10), { concurrency: 'concat' });
      const ends = [];
      app.events$.subscribe(
        (event) => event.type === 'settled' && ends.push([event.outcome, event.durationMs]),
      );
      openSession(app).send(a, b);
      clock.setSystemTime(Date.now() + jumpMs);
      clock.tick(20);
      clock.restore();
      expect(ends).to.deep.equal([
        ['succeeded', 10],
        ['succeeded', 20],
      ]);
    }
  });
});
