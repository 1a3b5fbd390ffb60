import { homedir } from 'node:os';
import { UseGuards } from '@nestjs/common';
import { expect } from 'chai';
import { NEVER, Subject, take } from 'rxjs';
import { ErrorCode, resource } from 'tesseron-rx';
import { AgentAction } from 'tesseron-rx/nest';
import { connect, counted, MODERN, started } from '../mcp/support.js';
import { boom, request, until } from '../support/apps.js';
import { afterTest, scratchDir } from '../support/cleanup.js';
import { startAgent } from '../support/mcp-clients.js';
import { attach, manifestsIn } from '../support/sockets.js';
import { classOf, PLATFORMS, requestOf, start } from './support.js';

const invoke = (id, name) =>
  request(id, 'actions/invoke', { name, invocationId: `call-${id}`, input: {} });

async function startAttached(methods, http: any = false) {
  const manifestDir = scratchDir();
  const options = { http, listen: { manifestDir } };
  const application = await start(undefined, { providers: [classOf(methods)], options });
  const [{ transport, hostMintedClaim }] = manifestsIn(manifestDir);
  const gateway = await attach({ endpoint: transport, claimCode: hostMintedClaim.code });
  return { ...application, gateway, manifestDir };
}

describe("Nest's listen option", () => {
  it('serves a real gateway beside HTTP, with a bare request and masked errors', async () => {
    const requests = [];
    const guard = { canActivate: (context) => !!requests.push(requestOf(context)) };
    const Orders = classOf({
      ping: [AgentAction(), UseGuards(guard), () => 'pong'],
      broken: [AgentAction(), () => boom()],
    });
    const { url, logs$ } = await start(PLATFORMS.Express, {
      providers: [Orders],
      options: { listen: true },
    });
    const agent = await startAgent(undefined, { home: homedir() });
    afterTest(() => agent.client.close());
    const logged: any = await until(logs$, (line) => line.includes('claim code'));
    await agent.claim(logged.split(' ').at(-1));
    expect(await (await connect(MODERN, url)).text('ping')).to.equal('pong');
    expect(await agent.output('shop__ping')).to.equal('pong');
    expect(requests[1]).to.deep.equal({ headers: {} });
    expect(await agent.failure('shop__broken')).to.match(/Internal error\. Its id is \w+\.$/);
  });

  for (const [maskErrors, message] of [
    [undefined, /^Internal error\. Its id is \w+\.$/],
    [false, /^boom$/],
  ] as const) {
    it(`obeys maskErrors: ${maskErrors} for a resource that was registered by hand`, async () => {
      const { gateway, app } = await startAttached({}, { maskErrors });
      app.register(resource({ name: 'broken', read: boom }));
      expect((await gateway.next()).method).to.equal('resources/list_changed');
      gateway.send(request(1, 'resources/read', { name: 'broken' }));
      expect((await gateway.next()).error.message).to.match(message);
    });
  }

  it('is off by default', async () => {
    const { logs$ } = await start(undefined);
    const lines = [];
    logs$.subscribe((line) => lines.push(line));
    expect(lines.join()).not.to.include('claim code');
  });

  it('drains open and queued calls on close, refuses new ones, and removes its manifest', async () => {
    const release$ = new Subject();
    const held$ = counted(release$.pipe(take(1)));
    const { gateway, app, close, manifestDir } = await startAttached({
      work: [AgentAction({ concurrency: 'concat' }), () => held$],
      ping: [AgentAction(), () => 'pong'],
    });
    gateway.send(invoke(1, 'work'));
    await held$.has(1);
    gateway.send(invoke(2, 'work'));
    await started(app);
    const closed = close();
    gateway.send(invoke(3, 'ping'));
    expect(await gateway.next()).to.nested.include({
      id: 3,
      'error.code': ErrorCode.TransportClosed,
    });
    for (const id of [1, 2]) {
      await held$.has(1);
      release$.next('done');
      expect(await gateway.next()).to.nested.include({ id, 'result.output': 'done' });
    }
    await closed;
    expect(manifestsIn(manifestDir)).to.be.empty;
  });

  it('cancels what outlasts drainMs', async () => {
    const work$ = counted(NEVER);
    const methods = { work: [AgentAction(), () => work$] };
    const { gateway, close } = await startAttached(methods, { drainMs: 20 });
    gateway.send(invoke(1, 'work'));
    await work$.has(1);
    await close();
    expect(work$.count$.value).to.equal(0);
  });
});
