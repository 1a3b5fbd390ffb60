import { AsyncLocalStorage } from 'node:async_hooks';
import { expect } from 'chai';
import { map, NEVER, Subject } from 'rxjs';
import sinon from 'sinon';
import { resource } from 'tesseron-rx';
import { servedAppsFor } from '../../lib/mcp/local-app.js';
import { modernNotices$ } from '../../lib/mcp/modern-notices.js';
import { appOf, marbles } from '../support/apps.js';
import { owned } from '../support/cleanup.js';
import { counted } from './support.js';

const URI = 'tesseron://test/live';
const watch$ = (apps, uris = [URI]) =>
  modernNotices$(apps, { id: 1, wanted: { resourceSubscriptions: uris } }, (error) =>
    expect.fail(String(error)),
  );

describe('a watch over MCP', () => {
  it('tells of the first change at once, and of a flood once more at its end', () => {
    marbles(({ cold, expectObservable }) => {
      const app = appOf(resource({ name: 'live', source: cold('-abcdefgh 200ms i') }));
      expectObservable(watch$(servedAppsFor(app, {})).pipe(map(() => 'u'))).toBe(
        '-u 49ms u 157ms u',
      );
    });
  });

  it('follows its URI to whichever app serves it, now or later', async () => {
    const [first$, second$] = [counted(NEVER), counted(NEVER)];
    const [first, second] = [appOf(), appOf(resource({ name: 'live', source: second$ }))];
    const apps = { ...servedAppsFor(first, {}), changed$: new Subject<void>() };
    const watching = owned(watch$(apps).subscribe());
    const live = resource({ name: 'live', source: first$ });
    first.register(live).unsubscribe();
    const registration = first.register(live);
    await first$.has(1);
    registration.unsubscribe();
    first.register(live);
    await first$.has(1);
    apps.current = servedAppsFor(second, {}).current;
    apps.changed$.next();
    await Promise.all([first$.has(0), second$.has(1)]);
    watching.unsubscribe();
    expect(second$.count$.value).to.equal(0);
  });

  it('starts late in the async context of its own request, not that of the change', async () => {
    const [storage, app] = [new AsyncLocalStorage(), appOf()];
    storage.run('watcher', () => owned(watch$(servedAppsFor(app, {})).subscribe()));
    const seen = new Promise((resolve) => {
      const sourceFor = () => (resolve(storage.getStore()), NEVER);
      storage.run('another', () => app.register(resource({ name: 'live', sourceFor })));
    });
    expect(await seen).to.equal('watcher');
  });

  it('costs the same for each resource, however many are watched and registered', async () => {
    const checksFor = async (count) => {
      const allow = sinon.fake.returns(true);
      const names = Array.from({ length: count }, (_, n) => `r${n}`);
      const app = appOf(...names.map((name) => resource({ name, allow, source: NEVER })));
      const uris = names.map((name) => `tesseron://test/${name}`);
      owned(watch$(servedAppsFor(app, { principal: { id: 'ann' } }), uris).subscribe());
      for (const name of names) app.register(resource({ name: `${name}b`, read: () => 1 }));
      await new Promise(setImmediate);
      return allow.callCount;
    };
    expect(await checksFor(250)).to.equal(10 * (await checksFor(25)));
  });
});
