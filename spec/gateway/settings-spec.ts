import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect } from 'chai';
import { createApp } from 'tesseron-rx';
import { ResumableSessions } from '../../lib/gateway/resumable-sessions.js';
import { readEnvironment } from '../../lib/gateway/settings.js';
import { appWith, failureOf, notification, request } from '../support/apps.js';
import { afterTest, fakeClock, owned, scratchDir } from '../support/cleanup.js';
import { agentWith, CLI, CLIENTS, instancesIn } from '../support/mcp-clients.js';
import { startHost } from '../support/sockets.js';

describe("the gateway's settings", () => {
  for (const [surface, names] of Object.entries({
    dynamic: ['tesseron__claim_session', 'test__run'],
    meta: [
      'claim_session',
      'list_pending_claims',
      'list_actions',
      'invoke_action',
      'read_resource',
    ].map((name) => `tesseron__${name}`),
  })) {
    it(`list the ${surface} surface`, async () => {
      const agent = await agentWith({ env: { TESSERON_TOOL_SURFACE: surface } });
      await agent.pair(appWith(() => 1));
      expect((await agent.tools()).map(({ name }) => name)).to.deep.equal(names);
      const { message } = await failureOf(agent.call('unknown'));
      const named = `${agent.client.getInstructions()} ${message}`.match(/tesseron__\w+/g);
      expect(names).to.include.members(named);
    });
  }

  it('are read as people type them, or refused by name', () => {
    expect(readEnvironment({})).to.deep.equal({
      surface: 'both',
      resumeTtlMs: 14_400_000,
      resultChars: undefined,
    });
    expect(
      readEnvironment({
        TESSERON_TOOL_SURFACE: ' Meta\r',
        TESSERON_RESUME_TTL_MS: ' 0 ',
        TESSERON_RESULT_CHARS: '100,000\r\n',
      }),
    ).to.deep.equal({
      surface: 'meta',
      resumeTtlMs: 0,
      resultChars: 100_000,
    });
    expect(() => readEnvironment({ TESSERON_TOOL_SURFACE: 'all' })).to.throw(
      'TESSERON_TOOL_SURFACE must be one of',
    );
    expect(() => readEnvironment({ TESSERON_RESUME_TTL_MS: '4h' })).to.throw(
      'TESSERON_RESUME_TTL_MS must be',
    );
    for (const typed of ['0', '-1', '100k', '1.5', '1,5'])
      expect(() => readEnvironment({ TESSERON_RESULT_CHARS: typed })).to.throw(
        'TESSERON_RESULT_CHARS must be',
      );
  });

  it('trust an app across its restarts, and no other, even after a modern probe', async () => {
    const home = scratchDir();
    const manifestDir = instancesIn(home);
    const first = await startHost(
      appWith(() => 'first'),
      { manifestDir },
    );
    const stranger = await startHost(createApp({ id: 'stranger', name: 'Stranger' }), {
      manifestDir,
    });
    const agent = await agentWith(
      { home, args: ['--trust', 'Test', '--trust', 'more'] },
      CLIENTS[2],
    );
    expect(first.state$.value.claimCode).to.equal(first.claimCode);
    expect(await agent.output('test__run')).to.equal('first');
    first.subscription.unsubscribe();
    await (
      await startHost(
        appWith(() => 'second'),
        { manifestDir, claim: 'gateway' },
      )
    ).when('claimed');
    expect([await agent.output('test__run'), stranger.state$.value.status]).to.deep.equal([
      'second',
      'unclaimed',
    ]);
  });
});

describe('the gateway', () => {
  it('stops guessing after five wrong codes, and never repeats one', async () => {
    const agent = await agentWith({});
    const { claimCode } = await startHost(
      appWith(() => 1),
      { manifestDir: agent.manifestDir },
    );
    for (const code of ['', 'WWWW-W0', 'WWWW-W1', '-', 'x']) {
      expect(await agent.failure('tesseron__claim_session', { code }))
        .to.match(/^No app awaits that code/)
        .and.not.match(/WWWW|\w{4}-\w\w/);
    }
    expect(await agent.failure('tesseron__claim_session', { code: claimCode })).to.include(
      'locked for a minute',
    );
  });

  it('writes only MCP to stdout, and exits when stdin closes', async () => {
    const home = scratchDir();
    const host = await startHost(
      appWith(() => 1),
      { manifestDir: instancesIn(home) },
    );
    const child = spawn(process.execPath, [...CLI, 'gateway', '--trust', 'test'], {
      env: { HOME: home, USERPROFILE: home },
    });
    afterTest(() => child.kill());
    const versions = new Set();
    createInterface({ input: child.stdout }).on('line', (line) =>
      versions.add(JSON.parse(line).jsonrpc),
    );
    const initialize = request(1, 'initialize', {
      protocolVersion: '2025-06-18',
      capabilities: {},
      clientInfo: { name: 'raw', version: '1' },
    });
    child.stdin.write(
      `${JSON.stringify(initialize)}\n${JSON.stringify(notification('notifications/initialized'))}\n`,
    );
    await host.when('claimed');
    child.stdin.end();
    expect([(await once(child, 'close'))[0], ...versions]).to.deep.equal([0, '2.0']);
    await host.nextCode(host.claimCode);
  });

  it('keeps 100 closed sessions for their time, and none if that is 0', () => {
    const clock = fakeClock();
    const [sessions, none] = [owned(new ResumableSessions(1000)), new ResumableSessions(0)];
    const credentials = (n) => ({ sessionId: `s${n}`, resumeToken: 't' });
    for (let n = 0; n <= 100; n++)
      [sessions, none].forEach((kept) => kept.keep('app', credentials(n)));
    clock.tick(999);
    expect([
      sessions.redeem('app', credentials(0)),
      sessions.redeem('app', credentials(1)),
      none.redeem('app', credentials(1)),
    ]).to.deep.equal([false, true, false]);
    clock.tick(1);
    expect(sessions.redeem('app', credentials(2))).to.be.false;
  });
});
