import { expect } from 'chai';
import { concatMap, from, lastValueFrom, map, merge, NEVER, of, tap, timer, toArray } from 'rxjs';
import { action, ActionContext, createApp, ErrorCode, progressCeiling } from 'tesseron-rx';
import {
  accept,
  claimed,
  elicitation,
  invoke,
  log,
  progress,
  result,
  testAgent,
} from 'tesseron-rx/testing';
import * as z from 'zod';
import { appWith, boom, expectFrames, failureOf, marbles } from '../../support/apps.js';

const i = invoke('run');
const r = result();

describe('the context', () => {
  it('sends a message that is no text as text', async () => {
    const app = appWith((_, ctx: any) => {
      for (const message of [new Error('No'), { n: 1 }, 5]) {
        ctx.log(message);
        ctx.progress({ message });
      }
    });
    const call = testAgent(app).call('run');
    await call;
    for (const sent of [call.logs, call.progress])
      expect(sent.map(({ message }) => message)).to.deep.equal(['No', '{"n":1}', '5']);
  });

  it('knows its facts', async () => {
    const app = createApp({ id: 'test', name: 'Test', origin: 'https://app.test' });
    const facts = (_, { actionName, invocationId, agent, origin, route, agentCapabilities }) => ({
      actionName,
      invocationId,
      agent,
      origin,
      route,
      agentCapabilities,
    });
    app.register(action({ name: 'facts', handler: facts }));
    const agent = testAgent(app, {
      agent: { id: 'a', name: 'A' },
      capabilities: { sampling: true },
    });
    expect(await agent.call('facts', {}, { route: '/cart' })).to.deep.equal({
      actionName: 'facts',
      invocationId: 'inv-1',
      agent: { id: 'a', name: 'A' },
      origin: 'https://app.test',
      route: '/cart',
      agentCapabilities: {
        streaming: true,
        subscriptions: true,
        sampling: true,
        elicitation: false,
      },
    });
    expect(await agent.call('facts')).not.to.have.property('route');
  });

  it('says pending until claimed; a claim replaces the capabilities only if it carries them', () => {
    const app = appWith((_, ctx) => [ctx.agent.id, ctx.agentCapabilities.sampling]);
    const frames = {
      i,
      a: claimed({ id: 'a', name: 'A' }),
      b: claimed({ id: 'b', name: 'B' }, { sampling: false }),
      x: result(['pending', true]),
      y: result(['a', true]),
      z: result(['b', false]),
    };
    expectFrames(app, 'iaibi', 'x-y-z', frames, {
      agent: { id: 'pending', name: 'Awaiting agent' },
    });
  });

  it('shares one ceiling among destructured methods, helpers and trackProgress', () => {
    const helper = (report) => report({ percent: 20 });
    const app = appWith((_, { progress, trackProgress }) => {
      progress({ percent: 50 });
      return timer(1).pipe(
        tap(() => helper(progress)),
        concatMap(() => timer(1)),
        trackProgress(() => ({ percent: 30 })),
      );
    });
    expectFrames(app, 'i', 'pp(pr)', { i, p: progress({ percent: 50 }), r: result(0) });
  });

  it('gives each invocation a ceiling of its own', () => {
    const app = appWith(({ percent }, ctx) => (ctx.progress({ percent }), NEVER), {
      timeoutMs: Infinity,
    });
    const frames = {
      i: invoke('run', { percent: 90 }),
      j: invoke('run', { percent: 10 }, { id: '2' }),
      a: progress({ percent: 90 }),
      b: progress({ percent: 10 }, { id: '2' }),
    };
    expectFrames(app, 'ij', 'ab', frames);
  });

  it('tracks progress with the value and its index, and passes the value on', () => {
    const app = appWith((_, ctx) =>
      from(['x', 'y']).pipe(
        ctx.trackProgress((message, data) => ({ message, data })),
        toArray(),
      ),
    );
    expectFrames(app, 'i', '(abr)', {
      i,
      a: progress({ message: 'x', data: 0 }),
      b: progress({ message: 'y', data: 1 }),
      r: result(['x', 'y']),
    });
  });

  it('takes progress with no fields, and never throws on any', () => {
    const app = appWith((_, ctx) => {
      for (const update of [
        undefined,
        null,
        { percent: '5' },
        Object.defineProperty({}, 'percent', { get: boom }),
        { percent: 7 },
      ])
        ctx.progress(update);
    });
    expectFrames(app, 'i', '(eeepr)', { i, e: progress(), p: progress({ percent: 7 }), r });
    expect(app.errors.map(({ message }) => message)).to.deep.equal(['boom']);
  });

  it('sends no progress without streaming', () => {
    expectFrames(
      appWith((_, ctx) => ctx.progress({ percent: 1 })),
      'i',
      'r',
      { i, r },
      { capabilities: { streaming: false } },
    );
  });

  it('logs at four levels, info by default, with meta', () => {
    const app = appWith((_, { log }) => {
      log('plain');
      for (const level of ['debug', 'warn', 'error']) log(level, { level, meta: { n: 1 } });
    });
    const at = (level) => log(level, { level, meta: { n: 1 } });
    expectFrames(app, 'i', '(abcdr)', {
      i,
      a: log('plain'),
      b: at('debug'),
      c: at('warn'),
      d: at('error'),
      r,
    });
  });

  it('asks once for each subscription to a $ form, and not before', () => {
    const app = appWith((_, ctx) => {
      ctx.confirm$('never asked');
      const asked$ = ctx.confirm$('?');
      return merge(asked$, asked$).pipe(
        toArray(),
        map((answers) => answers.length),
      );
    });
    expectFrames(app, 'i---aa', '(qq)-r', { i, q: elicitation('?'), a: accept(), r: result(2) });
  });
});

describe('progressCeiling', () => {
  for (const [what, given, sent] of [
    ['raises a lower percent, and never drops it', [10, 55, 30, 100], [10, 55, 55, 100]],
    ['rounds down and clamps', [-5, 33.9, 250, Infinity], [0, 33, 100, 100]],
    [
      'takes NaN for no percent, and keeps its ceiling',
      [40, NaN, undefined, 10],
      [40, undefined, undefined, 40],
    ],
  ] as const) {
    it(what, async () => {
      const updates = await lastValueFrom(
        from(given.map((percent) => ({ percent }))).pipe(progressCeiling(), toArray()),
      );
      expect(updates).to.deep.equal(
        sent.map((percent) => (percent === undefined ? {} : { percent })),
      );
    });
  }

  it('starts afresh for each subscription, and leaves message and data alone', () => {
    marbles(({ expectObservable }) => {
      const [a, b] = [{ percent: 5, message: ' é\n', data: [null] }, { percent: 80 }];
      const updates$ = of(a, b).pipe(progressCeiling());
      expectObservable(updates$).toBe('(ab|)', { a, b });
      expectObservable(updates$).toBe('(ab|)', { a, b });
    });
  });
});

describe('ActionContext.detached', () => {
  it('makes a handler a whole unit test', async () => {
    const double = action({
      name: 'double',
      input: z.object({ n: z.number() }),
      handler: async ({ n }, ctx) => {
        ctx.progress({ percent: 1 });
        ctx.log('nowhere');
        return [ctx.actionName, n * 2, ctx.cancelled, ctx.signal.aborted];
      },
    });
    expect(await double.handler({ n: 2 }, ActionContext.detached('double'))).to.deep.equal([
      'double',
      4,
      false,
      false,
    ]);
  });

  it('fails every request with -32010', async () => {
    const { sample, sampleAs, confirm, elicit, elicitAs } = ActionContext.detached('x');
    for (const asked of [
      sample('?'),
      sampleAs(z.string(), '?'),
      confirm('?'),
      elicit('?'),
      elicitAs(z.object({}), '?'),
    ]) {
      expect(await failureOf(asked)).to.include({ code: ErrorCode.TransportClosed });
    }
  });

  it('is never cancelled, and keeps every member when spread', () => {
    const ctx = { ...ActionContext.detached('x') };
    marbles(({ expectObservable }) => expectObservable(ctx.cancellation$).toBe('-'));
    expect(ctx).to.include({ cancelled: false }).and.to.have.nested.property('agent.id', 'pending');
  });
});

describe('a copy of the context', () => {
  it('has every member, and all but cancelled stay live', async () => {
    let ctx, copy;
    const app = appWith((_, context) => {
      [ctx, copy] = [context, { ...context }];
      copy.progress({ percent: 5 });
      return NEVER;
    });
    const call = testAgent(app, { onSample: () => 'yes' }).call('run');
    expect(copy).to.include.keys(Object.keys(ActionContext.detached('x')));
    expect(Object.keys(copy)).to.have.length(23);
    expect([await copy.sample('?'), call.progress]).to.deep.equal(['yes', [{ percent: 5 }]]);
    call.cancel();
    expect([await lastValueFrom(copy.cancellation$), copy.signal.aborted]).to.deep.equal([
      'cancelled',
      true,
    ]);
    expect([ctx.cancelled, copy.cancelled]).to.deep.equal([true, false]);
  });
});
