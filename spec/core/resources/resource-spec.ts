import { AsyncLocalStorage } from 'node:async_hooks';
import { expect } from 'chai';
import { BehaviorSubject, firstValueFrom, NEVER, of, toArray } from 'rxjs';
import { ErrorCode, resource } from 'tesseron-rx';
import { testAgent } from 'tesseron-rx/testing';
import { localHandle } from '../../../lib/core/app/app.js';
import { resourceUri } from '../../../lib/core/resources/resource-uris.js';
import { appOf, failureOf } from '../../support/apps.js';
import { owned } from '../../support/cleanup.js';

describe('a resource', () => {
  it("that is replaced under a watch is subscribed in the watcher's async context", () => {
    const storage = new AsyncLocalStorage();
    const stores = [];
    const live = () =>
      resource({ name: 'live', sourceFor: () => (stores.push(storage.getStore()), NEVER) });
    const app = appOf(live());
    storage.run('watcher', () => owned(localHandle(app).watch$('live').subscribe()));
    storage.run('registrant', () => app.register(live()));
    expect(stores).to.deep.equal(['watcher', 'watcher']);
  });

  it('is found by its default URI, whatever its name, or by a URI of its own', async () => {
    const names = [
      'todos://all',
      'a b/c?d#e',
      '100%',
      '%41',
      'A',
      '..',
      '$..',
      'é😀',
      '\ud800',
      '$d800',
    ];
    const app = appOf(...names.map((name) => resource({ name, read: () => name })));
    app.register(resource({ name: 'open', uri: 'orders://open', read: () => 'own' }));
    const agent = testAgent(app);
    expect(
      await Promise.all(names.map((name) => agent.read(resourceUri('test', name)))),
    ).to.deep.equal(names);
    expect(await agent.read('orders://open')).to.equal('own');
  });

  it("crosses Tesseron's wire as a data URL if it is binary", async () => {
    const agent = testAgent(
      appOf(
        resource({ name: 'bytes', source: of(new Uint8Array([0, 255])) }),
        resource({ name: 'file', mimeType: 'image/png', read: () => Buffer.from([0, 255]) }),
        resource({ name: 'buffer', read: () => Buffer.from([1]) }),
      ),
    );
    expect(await firstValueFrom(agent.watch('bytes'))).to.equal(
      'data:application/octet-stream;base64,AP8=',
    );
    expect(await agent.read('file')).to.equal('data:image/png;base64,AP8=');
    expect(await agent.read('buffer')).to.deep.equal({ type: 'Buffer', data: [1] });
  });

  it('is refused if its definition has two readings, or none', () => {
    const [read, readFor, source, sourceFor] = [() => 1, () => 1, of(1), () => of(1)];
    for (const [options, message] of [
      [{ read, readFor }, 'read or readFor, not both'],
      [{ source, sourceFor }, 'source or sourceFor, not both'],
      [{ uri: 'a://{id}', read }, 'a template needs readFor or sourceFor'],
      [{ uri: 'a://{x}{y}', readFor }, 'Resource "r", uri: it is not clear'],
      [{ uri: 'orders', read }, 'uri must have a scheme'],
    ] as const)
      expect(() => resource({ name: 'r', ...options })).to.throw(message);
  });
});

describe('a template', () => {
  const order = resource({
    name: 'order',
    uri: 'orders://{id}',
    sourceFor: ({ params }) => new BehaviorSubject(params.id),
    complete: { id: (typed, { principal, args }) => [`${typed}1`, principal.id, args.other] },
  });

  it("is read and watched by URI, and is not on Tesseron's wire", async () => {
    const app = appOf();
    const registration = app.register(order);
    const agent = testAgent(app);
    expect([await agent.read('orders://a%20b'), agent.resources]).to.deep.equal(['a b', []]);
    expect(await failureOf(agent.read('order'))).to.include({ code: ErrorCode.ActionNotFound });
    const values = firstValueFrom(agent.watch('orders://7').pipe(toArray()));
    registration.unsubscribe();
    expect(await values).to.deep.equal(['7']);
  });

  it('completes its variables, and nothing else', async () => {
    const handle = localHandle(appOf(order), { principal: { id: 'me' } });
    const complete = (argument) =>
      firstValueFrom(
        handle.complete$({
          of: 'template',
          name: 'order',
          argument,
          typed: '4',
          args: { other: 'x' },
        }),
      );
    expect([await complete('id'), await complete('toString')]).to.deep.equal([
      ['41', 'me', 'x'],
      [],
    ]);
  });
});
