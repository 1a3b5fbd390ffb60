import { expect } from 'chai';
import { defer, of, throwError, timer } from 'rxjs';
import { resource } from 'tesseron-rx';
import { acknowledged, marbleSession, subscribe, updated } from 'tesseron-rx/testing';
import { appOf, expectFrames, marbles, notification } from '../../support/apps.js';

const frames = {
  s: subscribe('price'),
  k: acknowledged(),
  a: updated('a'),
  b: updated('b'),
  x: notification('log', {
    level: 'error',
    message: 'Resource price failed: Feed lost',
    meta: { stale: 'price' },
  }),
};
const lost = new Error('Feed lost');

describe('a source that fails', () => {
  it('is told to its watcher once, and subscribed again later and later', () => {
    marbles(({ cold, hot, expectObservable }) => {
      const tries = ['-a#', '#', '#', 'b'].map((marble) => cold(marble, undefined, lost));
      const app = appOf(resource({ name: 'price', source: defer(() => tries.shift()) }));
      expectObservable(marbleSession(app, hot('s', frames))).toBe('kax 6999ms b', frames);
    });
  });

  it('starts again with a short pause, once it has been well for a while', () => {
    marbles(({ cold, hot, expectObservable }) => {
      const tries = ['-#', 'a 99999ms #', 'b'].map((marble) => cold(marble, undefined, lost));
      const app = appOf(resource({ name: 'price', source: defer(() => tries.shift()) }));
      const host = 'kx 999ms a 99999ms x 999ms b';
      expectObservable(marbleSession(app, hot('s', frames))).toBe(host, frames);
    });
  });

  it('is reported once for an outage, and given up after a day', () => {
    let tries = 0;
    const source = defer(() => (tries++, throwError(() => lost)));
    const app = appOf(resource({ name: 'price', source }));
    expectFrames(app, 's', '(kx)', frames);
    expect([app.errors.length, tries]).to.deep.equal([1, 1441]);
  });

  it('is left alone once its watcher has gone', () => {
    let tries = 0;
    const source = defer(() => (tries++, throwError(() => lost)));
    expectFrames(appOf(resource({ name: 'price', source })), 's 1500ms |', '(kx) 1497ms |', frames);
    expect(tries).to.equal(2);
  });

  it('is one whose value cannot be sent, too', () => {
    const app = appOf(resource({ name: 'price', source: of(1n, 'a') }));
    const message =
      'Resource price failed: Cannot send the value of price: it is a BigInt, which JSON cannot carry';
    const x = notification('log', { ...frames.x.params, message });
    expectFrames(app, 's', '(kxa)', { ...frames, x });
  });
});

describe('a watcher whom allow has come to refuse', () => {
  it('gets no further value, and lets go of the source', () => {
    marbles(({ hot, expectObservable, expectSubscriptions }) => {
      let isAllowed = true;
      timer(2).subscribe(() => (isAllowed = false));
      const source = hot('-a-b-a');
      const app = appOf(resource({ name: 'price', source, allow: () => isAllowed }));
      const session$ = marbleSession(app, hot('s', frames), { principal: { id: 'ann' } });
      expectObservable(session$).toBe('ka', frames);
      expectSubscriptions(source.subscriptions).toBe('^--!');
    });
  });
});
