import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { firstValueFrom, NEVER } from 'rxjs';
import { ErrorCode } from 'tesseron-rx';
import { listen } from 'tesseron-rx/node';
import { claimed, invoke } from 'tesseron-rx/testing';
import { appOf, appWith, boom, failureOf, until, welcomeTo } from '../support/apps.js';
import { fakeClock, owned, scratchDir } from '../support/cleanup.js';
import { attach, dial, manifestsIn, startHost } from '../support/sockets.js';

const modeOf = (path) => statSync(path).mode & 0o777;
const pending = { id: 'pending', name: 'Awaiting agent' };
const agent = { id: 'agent', name: 'Agent' };

describe('listen', () => {
  it('writes a private manifest under the home folder, and only while subscribed', async () => {
    const folder = join(homedir(), '.tesseron', 'instances');
    const host = await startHost(appOf(), { manifestDir: undefined });
    const [manifest] = manifestsIn(folder);
    expect(host.endpoint.url).to.match(/^ws:\/\/127\.0\.0\.1:\d+\/$/);
    expect(manifest).to.deep.include({
      version: 2,
      appId: 'test',
      appName: 'Test',
      pid: process.pid,
      transport: host.endpoint,
      helloHandledByHost: true,
    });
    expect(manifest.hostMintedClaim).to.include({ code: host.claimCode, boundAgent: null });
    expect(
      [dirname(folder), folder, join(folder, `${manifest.instanceId}.json`)].map(modeOf),
    ).to.deep.equal([0o700, 0o700, 0o600]);
    host.subscription.unsubscribe();
    expect(readdirSync(folder)).to.be.empty;
  });

  it('keeps a Unix socket private, and removes it with its folder', async () => {
    const { endpoint, subscription } = await startHost(appOf(), { transport: 'uds' });
    expect([dirname(endpoint.path), endpoint.path].map(modeOf)).to.deep.equal([0o700, 0o600]);
    subscription.unsubscribe();
    expect(existsSync(dirname(endpoint.path))).to.be.false;
  });

  it('cleans up when the process exits, and installs no signal handler', () => {
    const manifestDir = scratchDir();
    const script = `
      import { createApp } from './lib/index.js';
      import { listen } from './lib/node/index.js';
      listen(createApp({ id: 'a', name: 'A' }), { transport: 'uds', manifestDir: process.argv[1] }).subscribe(({ endpoint }) => {
        console.log(JSON.stringify([endpoint.path, process.eventNames().filter((name) => /^SIG/.test(String(name)))]));
        process.exit();
      });`;
    const { stdout } = spawnSync(process.execPath, [
      '--import=tsx',
      '--input-type=module',
      '-e',
      script,
      manifestDir,
    ]);
    const [path, signals] = JSON.parse(String(stdout));
    expect([existsSync(dirname(path)), readdirSync(manifestDir), signals]).to.deep.equal([
      false,
      [],
      [],
    ]);
  });

  it('closes with 1001 and cancels what is running when unsubscribed', async () => {
    const host = await startHost(appWith(() => NEVER));
    const gateway = await attach(host);
    gateway.send(invoke('run'));
    await until(host.app.events$);
    const settled = until(host.app.events$);
    host.subscription.unsubscribe();
    expect([await gateway.closed, (await settled).outcome]).to.deep.equal([1001, 'closed']);
  });

  it('leaves nothing behind if unsubscribed before it listens', async () => {
    const manifestDir = scratchDir();
    listen(appOf(), { manifestDir }).subscribe().unsubscribe();
    const host = await startHost(appOf(), { manifestDir });
    expect(manifestsIn(manifestDir).map(({ transport }) => transport)).to.deep.equal([
      host.endpoint,
    ]);
  });

  it('slides the expiry until the code is spent, and then names the agent', async () => {
    const clock = fakeClock();
    const host = await startHost(appOf());
    const { mintedAt } = host.manifest().hostMintedClaim;
    clock.tick(300_000);
    const renewed = {
      code: host.claimCode,
      mintedAt: mintedAt + 300_000,
      expiresAt: mintedAt + 900_000,
    };
    expect(host.manifest().hostMintedClaim).to.include(renewed);
    (await attach(host, { agent: pending })).send(claimed(agent));
    expect(await host.when('claimed')).to.deep.include({ agent, endpoint: host.endpoint });
    clock.tick(600_000);
    expect(host.manifest().hostMintedClaim).to.deep.include({ ...renewed, boundAgent: agent });
  });

  it('renews its claim soon after the machine wakes from sleep', async () => {
    const clock = fakeClock();
    const host = await startHost(appOf());
    clock.setSystemTime(Date.now() + 3_600_000);
    clock.tick(5000);
    expect(host.manifest().hostMintedClaim.expiresAt).to.equal(Date.now() + 600_000);
  });

  it('names the cause if the port is in use, the home is unwritable or a setting is wrong', async () => {
    const failure = async (options) =>
      (await failureOf(firstValueFrom(listen(appOf(), options)))).message;
    const { endpoint } = await startHost(appOf());
    const file = join(scratchDir(), 'file');
    writeFileSync(file, '');
    expect(await failure({ port: Number(new URL(endpoint.url).port) })).to.match(
      /^Cannot listen: .*EADDRINUSE/,
    );
    expect(await failure({ manifestDir: join(file, 'instances') })).to.match(
      /^Cannot write the manifest in .*ENOTDIR/,
    );
    expect(await failure({ transport: 'tcp' })).to.include("transport must be 'ws' or 'uds'");
    expect(await failure({ limits: { nesting: 0 } })).to.include(
      'limits.nesting: it must be a positive integer',
    );
    expect(await failure({ limits: { depth: 1 } })).to.include('limits.depth: it is not a limit');
  });

  it('outlives a state subscriber that throws', async () => {
    const app = appOf();
    owned(listen(app, { manifestDir: false }).subscribe(boom));
    expect((await until(app.errors$)).message).to.equal('boom');
  });
});

for (const transport of ['ws', 'uds']) {
  describe(`a host whose gateway mints, on ${transport}`, () => {
    async function reconnect(host, gateway) {
      gateway.close();
      await host.when('waiting');
      const next = await dial(host.endpoint);
      return { ...next, greeting: await next.next() };
    }

    async function claimedOnce() {
      const host = await startHost(appOf(), { transport, claim: 'gateway' });
      expect(host.state$.value.status).to.equal('waiting');
      expect(host.manifest()).not.to.have.any.keys('hostMintedClaim', 'helloHandledByHost');
      const gateway = await attach(host, {
        agent: pending,
        claimCode: 'AB3X-7K',
        sessionId: 's',
        resumeToken: 'one',
      });
      expect((await host.when('unclaimed')).claimCode).to.equal('AB3X-7K');
      gateway.send(claimed(agent));
      await host.when('claimed');
      return { host, gateway: await reconnect(host, gateway) };
    }

    const refusal = ({ id }, code) => ({ jsonrpc: '2.0', id, error: { code, message: 'No' } });

    it('resumes, with the newest token each time', async () => {
      const { host, gateway } = await claimedOnce();
      expect(gateway.greeting).to.nested.include({
        method: 'tesseron/resume',
        'params.sessionId': 's',
        'params.resumeToken': 'one',
        'params.app.id': 'test',
      });
      gateway.send(welcomeTo(gateway.greeting, { agent, sessionId: 's', resumeToken: 'two' }));
      await host.when('claimed');
      expect((await reconnect(host, gateway)).greeting.params.resumeToken).to.equal('two');
    });

    it('says hello on the same connection if the resume is refused', async () => {
      const { gateway } = await claimedOnce();
      gateway.send(refusal(gateway.greeting, ErrorCode.ResumeFailed));
      const { method, params } = await gateway.next();
      expect([method, params.resumeToken]).to.deep.equal(['tesseron/hello', undefined]);
    });

    it('closes, and keeps its credentials, if the resume meets another protocol', async () => {
      const { host, gateway } = await claimedOnce();
      gateway.send(refusal(gateway.greeting, ErrorCode.ProtocolMismatch));
      await gateway.closed;
      expect((await reconnect(host, gateway)).greeting.params.resumeToken).to.equal('one');
    });
  });
}
