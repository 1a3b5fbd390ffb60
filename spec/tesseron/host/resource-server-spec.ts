import { expect } from 'chai';
import { BehaviorSubject, EMPTY, NEVER, of, Subject, throwError } from 'rxjs';
import { ErrorCode, resource } from 'tesseron-rx';
import {
  acknowledged,
  error,
  marbleSession,
  read,
  resourcesChanged,
  subscribe,
  testAgent,
  unsubscribe,
  updated,
  value,
} from 'tesseron-rx/testing';
import {
  appOf,
  boom,
  expectFrames,
  marbles,
  openSession,
  notification,
} from '../../support/apps.js';

const [r, s, u, k] = [read('cart'), subscribe('cart'), unsubscribe(), acknowledged()];
const cart = (options) => resource({ name: 'cart', ...options });

describe('reading a resource', () => {
  it("takes its source's first value, and unsubscribes", () => {
    marbles(({ cold, hot, expectObservable, expectSubscriptions }) => {
      const source = cold('--a-b');
      expectObservable(marbleSession(appOf(cart({ source })), hot('r', { r }))).toBe('--v', {
        v: value('a'),
      });
      expectSubscriptions(source.subscriptions).toBe('^-!');
    });
  });

  it('prefers read, whatever it returns', async () => {
    for (const [read, expected] of [
      [() => [1], [1]],
      [async () => 2, 2],
      [() => of(3, 4), 3],
      [() => undefined, null],
    ]) {
      expect(
        await testAgent(appOf(cart({ source: of('source'), read }))).read('cart'),
      ).to.deep.equal(expected);
    }
  });

  it('fails with -32002 after 10 s of silence, and says why', () => {
    const message =
      'Resource cart needs a source that replays, or a read(): it gave no value within 10000 ms';
    expectFrames(appOf(cart({ source: NEVER })), 'r', '10s e', {
      r,
      e: error(ErrorCode.Timeout, { message }),
    });
  });

  it('fails only itself if the resource is unknown, empty or broken', () => {
    expectFrames(appOf(), 'r', 'e', {
      r,
      e: error(ErrorCode.ActionNotFound, { message: 'Resource not readable: cart' }),
    });
    expectFrames(appOf(cart({ source: EMPTY })), 'r', 'e', {
      r,
      e: error(ErrorCode.HandlerError, { message: 'Resource cart gave no value' }),
    });
    expectFrames(appOf(cart({ read: boom })), 'rr', 'ee', {
      r,
      e: error(ErrorCode.HandlerError, { message: 'boom' }),
    });
  });

  it('bounds the open reads', () => {
    const e = error(ErrorCode.InternalError, {
      message: 'Over the limit: limits.invocations is 1',
    });
    expectFrames(
      appOf(cart({ source: NEVER })),
      'rr|',
      '-e|',
      { r, e },
      { limits: { invocations: 1 } },
    );
  });
});

describe('subscribing to a resource', () => {
  it('is acknowledged before its first update', () => {
    expectFrames(appOf(cart({ source: new BehaviorSubject(1) })), 's', '(ka)', {
      s,
      k,
      a: updated(1),
    });
  });

  for (const [how, agent, host, subscriptions] of [
    ['an unsubscribe', 's--u', 'k-ak', '^--!'],
    ['the transport closing', 's--|', 'k-a|', '^--!'],
    ['a subscribe with the same id', 's--s', 'k-ak-a-b', ['^--!', '---^']],
  ]) {
    it(`ends on ${how}`, () => {
      marbles(({ cold, hot, expectObservable, expectSubscriptions }) => {
        const source = cold('--a-b');
        expectObservable(marbleSession(appOf(cart({ source })), hot(agent, { s, u }))).toBe(host, {
          k,
          a: updated('a'),
          b: updated('b'),
        });
        expectSubscriptions(source.subscriptions).toBe(subscriptions);
      });
    });
  }

  it('refuses a resource that is unknown or has no source, and lets an unknown id be unsubscribed', () => {
    const e = error(ErrorCode.ActionNotFound, { message: 'Resource not subscribable: cart' });
    for (const app of [appOf(), appOf(cart({ read: () => 1 }))])
      expectFrames(app, 'su', 'ek', { s, u, e, k });
  });

  it('follows a replaced registration, and ends when the resource is withdrawn', () => {
    const [first, second] = [new Subject(), new BehaviorSubject('second')];
    const app = appOf();
    const registration = app.register(cart({ source: first }));
    const { sent, send } = openSession(app);
    send(s);
    const replacement = app.register(cart({ source: second }));
    first.next('unheard');
    replacement.unsubscribe();
    first.next('first again');
    registration.unsubscribe();
    expect([first.observed, second.observed]).to.deep.equal([false, false]);
    app.register(cart({ source: second }));
    const listed = resourcesChanged(cart({ source: NEVER }));
    expect(sent).to.deep.equal([
      k,
      listed,
      updated('second'),
      listed,
      updated('first again'),
      resourcesChanged(),
      listed,
    ]);
  });

  it('leaves other subscriptions alone when a source errors or completes', () => {
    marbles(({ cold, hot, expectObservable }) => {
      const app = appOf(
        cart({ source: cold('-------a') }),
        resource({ name: 'bad', source: throwError(() => new Error('down')) }),
        resource({ name: 'done', source: EMPTY }),
      );
      const agent$ = hot('sb---d', {
        s,
        b: subscribe('bad', { id: 'b' }),
        d: subscribe('done', { id: 'd' }),
      });
      expectObservable(marbleSession(app, agent$)).toBe('k(bx)d-a', {
        x: notification('log', {
          level: 'error',
          message: 'Resource bad failed: down',
          meta: { stale: 'bad' },
        }),
        k,
        b: acknowledged({ id: 'b' }),
        d: acknowledged({ id: 'd' }),
        a: updated('a'),
      });
      expectObservable(app.errors$).toBe('-e', { e: new Error('Resource bad failed: down') });
    });
  });

  it('is bounded, but a reused id is not a new subscription', () => {
    const e = error(ErrorCode.InternalError, {
      id: '2',
      message: 'Over the limit: limits.subscriptions is 1',
    });
    const frames = { s, t: subscribe('cart', { id: '2' }), u, k, e, l: acknowledged({ id: '2' }) };
    expectFrames(appOf(cart({ source: NEVER })), 'sstut', 'kkekl', frames, {
      limits: { subscriptions: 1 },
    });
  });
});
