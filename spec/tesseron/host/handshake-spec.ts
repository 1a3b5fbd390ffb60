import { expect } from 'chai';
import { NEVER, of, Subject, throwError, toArray, firstValueFrom } from 'rxjs';
import { action, createApp, ErrorCode, resource, session } from 'tesseron-rx';
import {
  actionsChanged,
  cancel,
  claimed,
  error,
  hello,
  invoke,
  marbleSession,
  progress,
  refuse,
  resourcesChanged,
  result,
  welcome,
} from 'tesseron-rx/testing';
import sinon from 'sinon';
import {
  appOf,
  appWith,
  expectFrames,
  marbles,
  openSession,
  welcomeTo,
} from '../../support/apps.js';

const handshake = true;
const offering = (name, output = name) => action({ name, handler: () => output });

describe('the handshake', () => {
  it('opens with a hello that declares the app, its offers and all four capabilities', async () => {
    const app = createApp({ id: 'shop', name: 'Shop', version: '2.0.0' });
    app.register(
      action({ name: 'pay', annotations: { destructive: true }, timeoutMs: 5, handler: () => 1 }),
      resource({ name: 'cart://all', source: NEVER }),
    );
    expect(await firstValueFrom(NEVER.pipe(session(app)))).to.deep.equal({
      jsonrpc: '2.0',
      id: 1,
      method: 'tesseron/hello',
      params: {
        protocolVersion: '1.2.0',
        app: { id: 'shop', name: 'Shop', origin: 'unknown', version: '2.0.0' },
        actions: [
          {
            name: 'pay',
            description: '',
            inputSchema: { type: 'object', properties: {} },
            annotations: { destructive: true },
            timeoutMs: 5,
          },
        ],
        resources: [{ name: 'cart://all', description: '', subscribable: true }],
        capabilities: { streaming: true, subscriptions: true, sampling: true, elicitation: true },
      },
    });
  });

  it('holds an early invoke until the welcome, so its capabilities are never a guess', () => {
    const app = appWith((_, ctx) => ctx.agentCapabilities.sampling);
    const frames = { h: hello(app), i: invoke('run'), w: welcome(), r: result(true) };
    expectFrames(app, '-i--w', 'h---r', frames, { handshake });
  });

  it('applies a welcome before an invoke and a cancel of the same tick', () => {
    const app = appWith(() => NEVER);
    const frames = {
      h: hello(app),
      w: welcome(),
      i: invoke('run'),
      c: cancel(),
      e: error(ErrorCode.Cancelled),
    };
    expectFrames(app, '-(wic)', 'he', frames, { handshake });
  });

  it('takes another minor version', () => {
    const app = appWith(() => 1);
    expectFrames(
      app,
      '-wi',
      'h-r',
      { h: hello(app), w: welcome({ protocolVersion: '1.9.3' }), i: invoke('run'), r: result(1) },
      { handshake },
    );
  });

  for (const [what, answer, cause] of [
    ['a refusal', refuse(ErrorCode.ProtocolMismatch, { message: 'Too new' }), 'Too new'],
    ['another major version', welcome({ protocolVersion: '2.0.0' }), '2.0.0'],
    ['an unreadable welcome', welcome({ agent: null }), 'agent'],
  ]) {
    it(`closes on ${what}, and runs nothing that waited`, () => {
      const handler = sinon.spy();
      const app = appWith(handler);
      expectFrames(
        app,
        '-i-w',
        'h--|',
        { h: hello(app), i: invoke('run'), w: answer },
        { handshake },
      );
      expect(handler.called).to.be.false;
      expect(app.errors[0].message).to.include(cause);
    });
  }

  it('closes when no welcome comes in 10 s', () => {
    const app = appOf();
    expectFrames(app, '-', 'h 9999ms |', { h: hello(app) }, { handshake });
    expect(app.errors[0].message).to.equal('No welcome came within 10000 ms');
  });

  it('refuses what passes the limit on waiting frames', () => {
    const app = appWith(() => 1);
    const e = error(ErrorCode.InternalError, {
      id: '2',
      message: 'Over the limit: limits.heldFrames is 1',
    });
    const frames = {
      h: hello(app),
      a: invoke('run'),
      b: invoke('run', {}, { id: '2' }),
      w: welcome(),
      e,
      r: result(1),
    };
    expectFrames(app, '-abw', 'h-er', frames, { handshake, limits: { heldFrames: 1 } });
  });

  it('reports the claim code, and then the agent', () => {
    const states = [];
    const agent = { id: 'a', name: 'A' };
    const inbound$ = of(
      welcomeTo({ id: 1 }, { agent: { id: 'pending', name: '' }, claimCode: 'AB3X-7K' }),
      claimed(agent, { sampling: false }),
    );
    inbound$.pipe(session(appOf(), { onState: (state) => states.push(state) })).subscribe();
    expect(states).to.deep.equal([
      { status: 'unclaimed', claimCode: 'AB3X-7K' },
      {
        status: 'claimed',
        agent,
        capabilities: { streaming: true, subscriptions: true, sampling: false, elicitation: true },
      },
    ]);
  });

  it('takes a failing source for the transport closing', async () => {
    const app = appOf();
    const frames = await firstValueFrom(
      throwError(() => new Error('reset')).pipe(session(app), toArray()),
    );
    expect(frames).to.have.length(1);
    expect(app.errors[0].message).to.equal('reset');
  });

  it('keeps frames in order under a peer that answers synchronously', () => {
    const app = appWith((_, ctx) => {
      ctx.progress({ percent: 1 });
      ctx.progress({ percent: 2 });
    });
    const inbound$ = new Subject();
    const sent = [];
    inbound$.pipe(session(app)).subscribe((frame: any) => {
      if (frame.method === 'tesseron/hello')
        [welcomeTo(frame), invoke('run')].forEach((next) => inbound$.next(next));
      else if (sent.length === 0) inbound$.next(invoke('run', {}, { id: '2' }));
      if (frame.method !== 'tesseron/hello') sent.push(frame);
    });
    expect(sent).to.deep.equal(
      ['1', '2'].flatMap((id) => [
        progress({ percent: 1 }, { id }),
        progress({ percent: 2 }, { id }),
        result(null, { id }),
      ]),
    );
  });
});

describe('registering while connected', () => {
  it('announces only the list that changed, once for each call', () => {
    const app = appOf();
    const { sent } = openSession(app);
    const [a, b, cart] = [offering('a'), offering('b'), resource({ name: 'cart', read: () => 1 })];
    app.register(a, b).unsubscribe();
    app.register(cart);
    expect(sent).to.deep.equal([actionsChanged(a, b), actionsChanged(), resourcesChanged(cart)]);
  });

  it('serves the newest live registration of a name', () => {
    const app = appOf(offering('a', 'first'));
    const second = app.register(offering('a', 'second'));
    const third = app.register(offering('a', 'third'));
    const { sent, send } = openSession(app);
    second.unsubscribe();
    send(invoke('a'));
    third.unsubscribe();
    send(invoke('a'));
    expect(sent).to.deep.equal([result('third'), actionsChanged(offering('a')), result('first')]);
  });

  it('announces a change made between the hello and the welcome, after the welcome', () => {
    marbles(({ hot, expectObservable }) => {
      const app = appOf();
      const late = offering('late');
      const frames = { h: hello(app), w: welcome(), c: actionsChanged(late) };
      hot('-x').subscribe(() => app.register(late));
      expectObservable(marbleSession(app, hot('---w', frames), { handshake })).toBe('h--c', frames);
    });
  });
});
