import { expect } from 'chai';
import { BehaviorSubject, firstValueFrom, interval, NEVER, take, timer, toArray } from 'rxjs';
import { expect as jestExpect } from 'expect';
import sinon from 'sinon';
import { TestScheduler } from 'rxjs/testing';
import { action, ErrorCode, resource } from 'tesseron-rx';
import {
  accept,
  assertFrames,
  decline,
  elicitation,
  error,
  invoke,
  marbleSession,
  progress,
  read,
  result,
  testAgent,
} from 'tesseron-rx/testing';
import { appOf, appWith, expectFrames, failureOf, marbles, validator } from '../support/apps.js';

const i = invoke('run');

describe('marbleSession', () => {
  it("gives frames that equal the builders' under a plain deep comparison", () => {
    new TestScheduler((actual, expected) => expect(actual).to.deep.equal(expected)).run(
      ({ hot, expectObservable }) => {
        const app = appWith((_, ctx) =>
          timer(1).pipe(ctx.trackProgress(() => ({ percent: 50, message: undefined }))),
        );
        expectObservable(marbleSession(app, hot('i', { i }))).toBe('-(pr)', {
          p: progress({ percent: 50 }),
          r: result(0),
        });
      },
    );
  });

  it("answers a named invocation's question, or else the oldest that is still open", () => {
    const frames = {
      i,
      j: invoke('run', {}, { id: '2' }),
      k: invoke('run', {}, { id: '3' }),
      q: elicitation('?'),
      w: elicitation('?', { id: '2' }),
      x: elicitation('?', { id: '3' }),
      d: decline({ id: '3' }),
      a: accept(),
      e: error(ErrorCode.Timeout),
      n: result(false, { id: '3' }),
      y: result(true, { id: '2' }),
    };
    expectFrames(
      appWith((_, ctx) => ctx.confirm$('?', { timeoutMs: 6 })),
      'i--jkd-a',
      'q--wxney',
      frames,
    );
  });

  it('fails if the marbles answer a question that nobody asked', () => {
    marbles(({ hot, expectObservable }) => {
      expectObservable(marbleSession(appOf(), hot('-a', { a: accept() }))).toBe(
        '-#',
        {},
        new Error('The marbles answer a question, but none is open'),
      );
    });
  });

  it('says that a Promise cannot run in virtual time, and never times out on it', () => {
    const promised = async () => ({ value: {} });
    for (const [app, frame] of [
      [appWith(promised), i],
      [appWith(promised, { concurrency: 'concat' }), i],
      [appWith(() => 1, { input: validator(promised) }), i],
      [appOf(resource({ name: 'cart', read: promised })), read('cart')],
    ]) {
      const frames = [];
      marbles(({ hot }) =>
        marbleSession(app, hot('f', { f: frame })).subscribe((sent) => frames.push(sent)),
      );
      expect(frames).to.have.length(1);
      expect(frames[0].error.message).to.match(/Promise cannot run in virtual time.*testAgent/);
    }
  });
});

describe('assertFrames', () => {
  it('shows both marble lines, and a legend of only the frames that differ', () => {
    const app = appWith((_, ctx) =>
      interval(2).pipe(
        take(2),
        ctx.trackProgress((n) => ({ percent: n * 50 })),
      ),
    );
    const frames = {
      i,
      a: progress({ percent: 0 }),
      b: progress({ percent: 60 }),
      e: error(ErrorCode.Timeout),
    };
    expect(() => expectFrames(app, 'i', '--a-b 59995ms e', frames))
      .to.throw()
      .with.property(
        'message',
        [
          'The frames differ',
          '',
          '  expected  --a-b    59995ms c',
          '  actual    --a-(de) 59995ms -',
          '',
          '  b  expected at 4 ms: actions/progress {"invocationId":"1","percent":60}',
          '  d  actual   at 4 ms: actions/progress {"invocationId":"1","percent":50}',
          '  e  actual   at 4 ms: result for "1" {"invocationId":"1","output":1}',
          '  c  expected at 60000 ms: error for "1" {"code":-32002}',
          '',
        ].join('\n'),
      );
  });

  it('fails on any difference but a part that the builder left out', () => {
    const at = (frame, value) => [{ frame, notification: { kind: 'N', value } }];
    const sent = error(1, { message: 'a', data: 1 });
    assertFrames(at(0, sent), at(0, error(1)));
    for (const expected of [
      at(1, sent),
      at(0, error(2)),
      at(0, error(1, { message: 'b' })),
      at(0, error(1, { data: 2 })),
      at(0, error(1, { id: '2' })),
      [],
    ]) {
      expect(() => assertFrames(at(0, sent), expected)).to.throw('The frames differ');
    }
    for (const [left, right] of [
      [result({ a: 1 }), result({})],
      [result([]), result({})],
      [new Date(1), new Date(2)],
      [new Set([1]), new Set([2])],
    ]) {
      expect(() => assertFrames(at(0, left), at(0, right))).to.throw('The frames differ');
    }
    expect(() => assertFrames(at(0, new Error('Seen')), [])).to.throw('at 0 ms: Error: Seen');
    expect(() => assertFrames([{ subscribedFrame: 0 }], [{ subscribedFrame: 1 }])).to.throw(
      'The subscriptions differ',
    );
  });
});

describe('testAgent', () => {
  it("shows a call's progress and logs, and passes frames through JSON", async () => {
    const app = appWith(async ({ at }, ctx) => {
      ctx.progress({ percent: 10 });
      ctx.log('hi', { meta: new Date(0) });
      return { at: typeof at, gone: undefined };
    });
    const call = testAgent(app).call('run', { at: new Date(0) });
    expect(await call).to.deep.equal({ at: 'string' });
    expect(call.progress).to.deep.equal([{ percent: 10 }]);
    expect(await firstValueFrom(call.progress$.pipe(toArray()))).to.deep.equal(call.progress);
    expect(call.logs).to.deep.equal([
      { level: 'info', message: 'hi', meta: '1970-01-01T00:00:00.000Z' },
    ]);
  });

  it('answers questions asynchronously, and passes on what its players throw', async () => {
    const app = appWith(async (_, ctx) => [
      await ctx.confirm('?'),
      await ctx.sample('?').catch(({ message }) => message),
    ]);
    const agent = testAgent(app, {
      onElicit: async () => ({ action: 'accept' }),
      onSample: () => Promise.reject(new Error('No model')),
    });
    expect(await agent.call('run')).to.deep.equal([true, 'No model']);
  });

  it('follows what the app offers, and watches a resource until it is withdrawn', async () => {
    const app = appOf();
    const agent = testAgent(app);
    const source = new BehaviorSubject(1);
    const registration = app.register(
      action({ name: 'late', handler: () => 1 }),
      resource({ name: 'n', source }),
    );
    expect([...agent.actions, ...agent.resources].map(({ name }) => name)).to.deep.equal([
      'late',
      'n',
    ]);
    const values = firstValueFrom(agent.watch('n').pipe(toArray()));
    source.next(2);
    registration.unsubscribe();
    expect(await values).to.deep.equal([1, 2]);
  });

  it('releases a source when its watch ends, and fails a watch when the transport drops', async () => {
    const source = new BehaviorSubject(1);
    const agent = testAgent(
      appOf(resource({ name: 'n', source }), resource({ name: 'silent', source: NEVER })),
    );
    await firstValueFrom(agent.watch('n'));
    expect(source.observed).to.be.false;
    const watched = firstValueFrom(agent.watch('silent'));
    agent.close();
    expect(await failureOf(watched)).to.include({ code: ErrorCode.TransportClosed });
  });
});

describe('a matcher inside an expected frame', () => {
  for (const [library, anyNumber] of [
    ['Jest', jestExpect.any(Number)],
    ['Sinon', sinon.match.number],
  ] as any) {
    it(`of ${library} matches, and fails when it should`, () => {
      const frames = { i, r: result({ at: [anyNumber] }) };
      expectFrames(
        appWith(() => ({ at: [7] })),
        'i',
        'r',
        frames,
      );
      for (const at of [['7'], []])
        expect(() =>
          expectFrames(
            appWith(() => ({ at })),
            'i',
            'r',
            frames,
          ),
        ).to.throw(/"<.*number.*>"/i);
    });
  }
});
