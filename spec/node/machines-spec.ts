import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs, { existsSync, mkdirSync, mkdtempSync, readdirSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect } from 'chai';
import { firstValueFrom, interval } from 'rxjs';
import sinon from 'sinon';
import { listen } from 'tesseron-rx/node';
import { claimed, invoke, result } from 'tesseron-rx/testing';
import { Lockout } from '../../lib/node/host/lockout.js';
import { runningHosts } from '../../lib/node/manifests/discovery.js';
import { sweepAbandonedSockets } from '../../lib/node/manifests/socket-folder.js';
import { appOf, appWith, failureOf, until } from '../support/apps.js';
import { bundled } from '../support/bundled.js';
import { afterTest, fakeClock, scratchDir } from '../support/cleanup.js';
import { attach, startHost } from '../support/sockets.js';

const HOUR = 3_600_000;

function useTmpdir(folder) {
  const original = process.env.TMPDIR;
  process.env.TMPDIR = folder;
  afterTest(() => (original ? (process.env.TMPDIR = original) : delete process.env.TMPDIR));
  return folder;
}

async function hostInChild(options, wrapper = []) {
  const [program, ...args] = [
    ...wrapper,
    process.execPath,
    bundled('spec/support/killable-host.ts'),
    JSON.stringify(options),
  ];
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  afterTest(() => child.kill('SIGKILL'));
  const [line] = await once(createInterface({ input: child.stdout }), 'line');
  return { ...JSON.parse(line), kill: () => (child.kill('SIGKILL'), once(child, 'close')) };
}

describe('a clock that jumps an hour', () => {
  for (const [way, jump] of Object.entries({ ahead: HOUR, back: -HOUR })) {
    it(`${way} leaves a lockout at one minute`, () => {
      const clock = fakeClock();
      const lockout = new Lockout();
      for (let guess = 0; guess < 5; guess++) lockout.recordFailure();
      clock.setSystemTime(Date.now() + jump);
      clock.tick(59_999);
      expect(lockout.isLocked).to.be.true;
      clock.tick(1);
      expect(lockout.isLocked).to.be.false;
    });

    it(`${way} leaves a claim ten minutes to live`, async () => {
      const clock = fakeClock();
      const host = await startHost(appOf());
      clock.setSystemTime(Date.now() + jump);
      clock.tick(5000);
      expect(host.manifest().hostMintedClaim.expiresAt).to.equal(Date.now() + 600_000);
    });
  }
});

describe('a manifest that a virus scanner holds', () => {
  function stubRename() {
    const rename = sinon.stub(fs, 'renameSync').callThrough();
    syncBuiltinESMExports();
    afterTest(() => (rename.restore(), syncBuiltinESMExports()));
    return rename;
  }
  const systemError = (code) => Object.assign(new Error(`${code}: rename failed`), { code });

  it('is written on another try: at the start, at the claim, and for the next code', async () => {
    const rename = stubRename();
    ['EPERM', 'EACCES', 'EBUSY'].forEach((code, step) =>
      rename.onCall(step * 2).throws(systemError(code)),
    );
    const host = await startHost(appOf());
    const gateway = await attach(host);
    await until(interval(1), () => host.manifest().hostMintedClaim.boundAgent);
    gateway.close();
    const code = await host.nextCode(host.claimCode);
    expect([host.manifest().hostMintedClaim.code, host.app.errors]).to.deep.equal([code, []]);
  });

  it('is not confused with a fault that no wait cures', async () => {
    const rename = stubRename().throws(systemError('ENOSPC'));
    const { message } = await failureOf(firstValueFrom(listen(appOf())));
    expect([message.includes('ENOSPC'), rename.callCount]).to.deep.equal([true, 1]);
  });

  it('ends the host, leaving no draft, if it is never let go', async () => {
    const clock = fakeClock();
    const rename = stubRename().throws(systemError('EPERM'));
    const manifestDir = scratchDir();
    const failure = failureOf(firstValueFrom(listen(appOf(), { manifestDir })));
    while (!rename.called) await new Promise(setImmediate);
    clock.tick(3000);
    expect((await failure).message).to.match(/^Cannot write the manifest in .*EPERM/);
    expect(readdirSync(manifestDir)).to.be.empty;
  });
});

describe('a host on a Unix socket', () => {
  for (const [length, name] of [
    ['120 characters', 'x'.repeat(120)],
    ['120 bytes in fewer characters', '語'.repeat(40)],
  ]) {
    it(`works under a TMPDIR of over ${length}`, async () => {
      mkdirSync(useTmpdir(join(scratchDir(), name)));
      const gateway = await attach(
        await startHost(
          appWith(() => 1),
          { transport: 'uds' },
        ),
      );
      gateway.send(invoke('run'));
      expect(await gateway.next()).to.deep.equal(result(1));
    });
  }

  it('is swept by whoever finds its manifest, once it is killed', async () => {
    const manifestDir = scratchDir();
    const host = await hostInChild({ transport: 'uds', manifestDir });
    await host.kill();
    expect(await runningHosts(manifestDir, expect.fail as any)).to.be.empty;
    expect([existsSync(dirname(host.endpoint.path)), readdirSync(manifestDir)]).to.deep.equal([
      false,
      [],
    ]);
  });

  it('is swept by the next such host if it left no manifest, and nothing else is', async () => {
    const parent = useTmpdir(scratchDir());
    const options = { transport: 'uds', manifestDir: false };
    const [killed, littered, live] = await Promise.all([1, 2, 3].map(() => hostInChild(options)));
    const litter = join(dirname(littered.endpoint.path), 'notes.txt');
    writeFileSync(litter, '');
    await Promise.all([killed.kill(), littered.kill()]);
    const lookalike = join(mkdtempSync(join(parent, 'tesseron-4194305-')), 'sock');
    writeFileSync(lookalike, '');

    await startHost(appOf(), { transport: 'uds' });
    await until(interval(1), () => !existsSync(dirname(killed.endpoint.path)));
    await sweepAbandonedSockets();
    expect([litter, lookalike, live.endpoint.path].filter((path) => !existsSync(path))).to.be.empty;
  });
});

describe('a host in another pid namespace', () => {
  const container = ['unshare', '--map-root-user', '--pid', '--kill-child'];
  const listed = async (folder) => (await runningHosts(folder, expect.fail as any)).length;

  before(function () {
    if (spawnSync(container[0], [...container.slice(1), '--net', 'true']).status !== 0) this.skip();
  });

  for (const [transport, flags] of [
    ['ws', []],
    ['uds', ['--net']],
  ] as const) {
    it(`is listed and works on ${transport}, and is removed once it is dead`, async () => {
      const manifestDir = scratchDir();
      const host = await hostInChild({ transport, manifestDir }, [...container, ...flags]);
      const clock = fakeClock();
      expect(await listed(manifestDir)).to.equal(1);
      const gateway = await attach(host);
      gateway.send(invoke('run'));
      expect(await gateway.next()).to.deep.equal(result('done'));
      await host.kill();
      clock.tick(2000);
      expect([await listed(manifestDir), readdirSync(manifestDir)]).to.deep.equal([0, []]);
    });
  }
});

describe('the options of listen', () => {
  it('are named to onError if unknown, and the host still runs', async () => {
    const host = await startHost(appOf(), { prot: 1 });
    expect(host.app.errors.map(({ message }) => message.split('.')[0])).to.deep.equal([
      'listen(): ignored the unknown option "prot"',
    ]);
    expect(host.state$.value.status).to.equal('unclaimed');
  });

  it('give every call its principal', async () => {
    const principal = { id: 'user-1', scopes: ['read'] };
    const app = appWith((_, ctx) => ctx.principal);
    const gateway = await attach(await startHost(app, { principal }));
    gateway.send(invoke('run'));
    expect([await gateway.next(), app.errors]).to.deep.equal([result(principal), []]);
  });

  it("show a gateway's code until the claim, even if its welcome names an agent", async () => {
    const agent = { id: 'agent', name: 'Agent' };
    const host = await startHost(appOf(), { claim: 'gateway' });
    const gateway = await attach(host, { agent, claimCode: 'AB3X-7K' });
    expect(await until(host.state$, ({ status }) => status !== 'waiting')).to.include({
      status: 'unclaimed',
      claimCode: 'AB3X-7K',
    });
    gateway.send(claimed(agent));
    expect((await host.when('claimed')).agent).to.deep.equal(agent);
  });
});
