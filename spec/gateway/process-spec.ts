import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { resource } from 'tesseron-rx';
import { appWith, until } from '../support/apps.js';
import { scratchDir } from '../support/cleanup.js';
import { agentWith, CLIENTS } from '../support/mcp-clients.js';
import { described, scriptedHost } from '../support/scripted-host.js';
import { startHost } from '../support/sockets.js';

describe("the gateway's process", () => {
  it('shows a code that it minted on stderr, as text, and never to the agent', async () => {
    const agent = await agentWith();
    const heard = [];
    agent.notifications$.subscribe((notification) => heard.push(notification));
    const host = await (await scriptedHost(agent.manifestDir))();
    const { claimCode } = (await host.greet({ app: { id: 'shop', name: 'Shop\x1b[2J' } })).result;
    expect(await agent.warned(claimCode)).to.include(`Claim code for Shop\\u001b[2J: ${claimCode}`);
    heard.push(await agent.call('tesseron__list_pending_claims'), await agent.claim(claimCode));
    expect(JSON.stringify(heard)).to.include('shop').and.not.include(claimCode);
  });

  it('goes on when its stderr is closed', async () => {
    const agent = await agentWith({}, CLIENTS[0]);
    const { stderr } = agent.client.transport._process;
    await once(stderr.destroy(), 'close');
    await agent.pair(
      appWith(() => 'fine'),
      { claim: 'gateway' },
    );
    writeFileSync(join(agent.manifestDir, 'broken.json'), '{');
    await agent.output('tesseron__list_pending_claims');
    expect(await agent.output('test__run')).to.equal('fine');
  });

  it('records what the agent does, in a private file that holds no secret', async () => {
    const file = join(scratchDir(), 'calls.jsonl');
    const agent = await agentWith({ args: ['--record', file] }, CLIENTS[2]);
    const app = appWith((_, { progress }) => progress({ percent: 50 }), {
      input: { type: 'object', properties: { n: { type: 'number' } } },
    });
    app.register(resource({ name: 'state', read: () => 7 }));
    const { claimCode, manifest } = await startHost(app, { manifestDir: agent.manifestDir });
    const { resumeToken } = manifest().hostMintedClaim;
    await agent.claim(claimCode);
    await agent.output('test__run', { n: '1' });
    await agent.client.readResource({ uri: 'tesseron://test/state' });

    const recording = readFileSync(file, 'utf8');
    const [, ...entries] = recording
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(entries.map(({ type }) => type)).to.deep.equal([
      'started',
      'progress',
      'settled',
      'read',
    ]);
    expect(entries[0]).to.deep.include({ appId: 'test', input: { n: 1 } });
    expect(recording).not.to.include(claimCode).and.not.include(resumeToken);
    expect(statSync(file).mode & 0o777).to.equal(0o600);
  });

  it('serves the trusted host that came last, although the clock was set back', async () => {
    const agent = await agentWith({ args: ['--trust', 'scripted'] });
    for (const [name, addedAt] of Object.entries({
      old: Date.now(),
      new: Date.now() - 3_600_000,
    })) {
      const host = await (await scriptedHost(agent.manifestDir, { manifest: { addedAt } }))();
      await host.greet({ actions: [described(name)] });
    }
    expect((await agent.tools('scripted__')).map(({ name }) => name)).to.deep.equal([
      'scripted__new',
    ]);
  });
});

describe('two gateways', () => {
  it('give the calls of one app distinct ids', async () => {
    const app = appWith((_, { invocationId }) => invocationId);
    const ids = [CLIENTS[0], CLIENTS[1]].map(async (kind) => {
      const agent = await agentWith({}, kind);
      await agent.pair(app);
      return agent.output('test__run');
    });
    expect(new Set(await Promise.all(ids)).size).to.equal(2);
  });

  for (const options of [{}, { claim: 'gateway' }, { transport: 'uds' }]) {
    it(`that trust an app take turns at it, with ${JSON.stringify(options)}`, async () => {
      const settings = { home: scratchDir(), args: ['--trust', 'test'] };
      const agents = await Promise.all([agentWith(settings), agentWith(settings)]);
      const { manifestDir } = agents[0];
      const { state$, when } = await startHost(
        appWith(() => 'served'),
        { manifestDir, ...options },
      );
      await when('claimed');
      const hasApp = await Promise.all(
        agents.map(async (agent) => (await agent.tools('test__')).length > 0),
      );
      expect(hasApp).to.have.members([true, false]);
      const [winner, loser] = hasApp[0] ? agents : agents.reverse();
      await Promise.all([
        until(state$, ({ status }) => status !== 'claimed'),
        loser.next('tools/list_changed'),
        winner.client.close(),
      ]);
      expect(await loser.output('test__run')).to.equal('served');
    });
  }
});
