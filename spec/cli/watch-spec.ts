import { expect } from 'chai';
import { BehaviorSubject, NEVER, Observable, ReplaySubject, Subject } from 'rxjs';
import { resource } from 'tesseron-rx';
import { appOf, until } from '../support/apps.js';
import { terminal } from './terminal.js';

describe('watch', () => {
  const { host, start } = terminal();

  async function watching(options, settings = {}) {
    const app = appOf();
    const registration = app.register(resource({ name: 'state', ...options }));
    await host(app, settings);
    return { ...start(['watch', 'test', 'state']), withdraw: () => registration.unsubscribe() };
  }

  it('prints the current value first, and once, if the source does not replay it at once', async () => {
    const source = new Subject();
    const watch = await watching({ source, read: () => 'now' });
    await watch.prints('now');
    for (const value of ['now', 'later']) source.next(value);
    watch.withdraw();
    expect(await watch.done).to.include({ code: 0, stdout: '"now"\n"later"\n' });
  });

  it('prints no read that a change has overtaken', async () => {
    const [source, reads$, stale$] = [new Subject(), new ReplaySubject<void>(1), new Subject()];
    const watch = await watching({ source, read: () => (reads$.next(), stale$) });
    await until(reads$);
    source.next('new');
    stale$.next('stale');
    watch.withdraw();
    expect(await watch.done).to.include({ code: 0, stdout: '"new"\n' });
  });

  it('ends when a resource that never had a value is withdrawn', async () => {
    const subscribed$ = new ReplaySubject<void>(1);
    const source = new Observable(() => subscribed$.next());
    const watch = await watching({ source, read: () => NEVER });
    await until(subscribed$);
    watch.withdraw();
    expect(await watch.done).to.include({ code: 0, stdout: '' });
  });

  it('keeps only the newest values for a pipe that nobody reads, and prints the last', async () => {
    const source = new BehaviorSubject<unknown>('first');
    // The host itself drops nothing.
    const watch = await watching({ source }, { limits: { unsentBytes: 2 ** 26 } });
    await watch.prints('first');
    watch.child.stdout.pause();
    for (let n = 1; n <= 200; n++) source.next([n, 'x'.repeat(100_000)]);
    watch.withdraw();
    await watch.shows('withdrew');
    watch.child.stdout.resume();
    const values = (await watch.done).stdout.trimEnd().split('\n').slice(1);
    expect(values.length).to.be.within(2, 100);
    expect(JSON.parse(values.at(-1))[0]).to.equal(200);
  });
});
