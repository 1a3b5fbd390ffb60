import { computed, signal } from '@angular/core';
import { expect } from 'chai';
import { lastValueFrom, noop } from 'rxjs';
import sinon from 'sinon';
import { expose, signalResource } from 'tesseron-rx/angular';
import { boom, failureOf } from '../support/apps.js';
import { startApplication } from './application.js';

async function startWith(signal) {
  const page = await startApplication();
  page.inContext(() => expose(signalResource({ name: 'count', description: 'How many', signal })));
  return page;
}

describe('signalResource', () => {
  it('is listed as subscribable', async () => {
    const { agent } = await startWith(signal(0));
    expect(agent.resources[0]).to.include({ description: 'How many', subscribable: true });
  });

  it('gives the new value to a read just after a write', async () => {
    const count = signal(1);
    const { agent } = await startWith(computed(() => count() * 10));
    count.set(2);
    expect(await agent.read('count')).to.equal(20);
  });

  it('gives a watcher the current value once, and then the last of each burst', async () => {
    const count = signal(0);
    const { agent, text } = await startWith(count);
    const values = [];
    agent.watch('count').subscribe({ next: (value) => values.push(value), error: noop });
    for (const burst of [[], [1, 2], [0]]) {
      burst.forEach(count.set);
      await text();
    }
    expect(values).to.deep.equal([0, 2, 0]);
  });

  it('does not miss a write that comes just after the watch began', async () => {
    const count = signal(0);
    const { agent, text } = await startWith(count);
    const values = [];
    agent.watch('count').subscribe({ next: (value) => values.push(value), error: noop });
    count.set(1);
    await text();
    expect(values).to.deep.equal([0, 1]);
  });

  it('computes nothing once nobody watches', async () => {
    const count = signal(0);
    const compute = sinon.spy(() => count());
    const { agent, text } = await startWith(computed(compute));
    const watching = agent.watch('count').subscribe();
    await text();
    watching.unsubscribe();
    count.set(1);
    await text();
    expect(compute.callCount).to.equal(1);
  });

  it('fails its source, and not the application, when the signal throws', async () => {
    const isBroken = signal(false);
    const { inContext } = await startApplication();
    const { source } = inContext(() =>
      signalResource({ name: 'count', signal: computed(() => isBroken() && boom()) }),
    );
    const watching = failureOf(lastValueFrom(source));
    isBroken.set(true);
    expect((await watching).message).to.equal('boom');
  });

  it('needs an injection context, and a signal', async () => {
    const { inContext } = await startApplication();
    expect(() => signalResource({ name: 'a', signal: signal(1) })).to.throw('injection context');
    expect(() => inContext(() => signalResource({ name: 'a', signal: 1 }))).to.throw(
      'not its value',
    );
  });
});
