import { expect } from 'chai';
import { BehaviorSubject } from 'rxjs';
import { action, resource } from 'tesseron-rx';
import { invoke, subscribe, updated } from 'tesseron-rx/testing';
import { appOf, appWith, until } from '../../support/apps.js';
import { attach, startHost } from '../../support/sockets.js';

describe('a host on a socket', () => {
  it("sends one list for a burst of registrations, ahead of the call's answer", async () => {
    const app = appWith(() => {
      for (let n = 0; n < 600; n++) app.register(action({ name: `a${n}`, handler: () => n }));
    });
    const gateway = await attach(await startHost(app));
    gateway.send(invoke('run'));
    const [list, answer] = [await gateway.next(), await gateway.next()];
    expect([list.params.actions.length, answer.id]).to.deep.equal([601, '1']);
  });

  it('keeps a watch whose resource is withdrawn and registered again in one burst', async () => {
    const app = appOf();
    const state = (value) => resource({ name: 'state', source: new BehaviorSubject(value) });
    const registration = app.register(state('old'));
    const gateway = await attach(await startHost(app));
    gateway.send(subscribe('state'));
    const nextValue = () => gateway.find(({ method }) => method === 'resources/updated');
    await nextValue();
    registration.unsubscribe();
    app.register(state('new'));
    expect(await nextValue()).to.deep.equal(updated('new'));
  });

  it('reports a call as failed if its answer is too large for a frame', async () => {
    const app = appWith(() => 'x'.repeat(6000));
    const gateway = await attach(await startHost(app, { limits: { frameBytes: 5000 } }));
    gateway.send(invoke('run'));
    expect(await until(app.events$, ({ type }) => type === 'settled')).to.include({
      outcome: 'failed',
    });
  });
});
