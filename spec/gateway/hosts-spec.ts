import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import sinon from 'sinon';
import { action, createApp, resource } from 'tesseron-rx';
import { appOf, appWith, failureOf, nested, notification, request } from '../support/apps.js';
import { CLIENTS, startAgent } from '../support/mcp-clients.js';
import { described, scriptedHost } from '../support/scripted-host.js';

describe('the gateway, with any host', () => {
  let agent;
  before(async () => (agent = await startAgent(CLIENTS[0])));
  after(() => agent.client.close());

  async function claimedHost(hello, options = {}) {
    const accept = await scriptedHost(agent.manifestDir, options);
    const host = await accept();
    const { result: welcome } = await host.greet(hello);
    await agent.claim(welcome.claimCode);
    return { ...host, accept, welcome };
  }

  async function roundTrip(host, tool) {
    const [output] = await Promise.all([
      agent.output(tool),
      host.nextInvoke().then((invoke) => host.answer(invoke, invoke.params.name)),
    ]);
    return output;
  }

  it('leaves out a resource that would break the list', async () => {
    await claimedHost({
      resources: [{ name: 'huge', description: 'x'.repeat(11e6) }, { name: 'small' }],
    });
    expect((await agent.client.listResources()).resources.map(({ name }) => name)).to.deep.equal([
      'small',
    ]);
    await agent.warned('/huge, whose entry in the list would pass 1 MiB');
  });

  it('gives a tool error for a result that is too large only once it is escaped', async () => {
    await agent.pair(appWith(() => ({ rows: Array(440_000).fill({ a: 'b', c: 'd' }) })));
    expect(await agent.failure('test__run')).to.include('The result, as text, is too large');
  });

  it('drops logs for a client that is not reading, and then tells it what changed', async () => {
    const host = await claimedHost({});
    const { stdout } = agent.client.transport._process;
    stdout.pause();
    host.send(
      ...Array(12).fill(notification('log', { level: 'info', message: 'x'.repeat(2 ** 20) })),
      notification('actions/list_changed', { actions: [described('late')] }),
      request('barrier', 'unknown'),
    );
    await host.find(({ id }) => id === 'barrier');
    stdout.resume();
    await Promise.all([
      agent.warned('logs and progress reports for a slow MCP client'),
      agent.next('tools/list_changed'),
    ]);
    expect(await agent.tools('scripted__late')).to.have.length(1);
  });

  for (const kind of ['ws', 'uds']) {
    it(`mints a code for a host on ${kind}, and lets it reach nobody until it is claimed`, async () => {
      agent.onSample = agent.onElicit = sinon.spy();
      const host = await (await scriptedHost(agent.manifestDir, { kind }))();
      const { result: welcome } = await host.greet({ actions: [described('run')] });
      expect(welcome.agent.id).to.equal('pending');
      host.send(
        request(1, 'sampling/request', { invocationId: 'inv-1', prompt: '?' }),
        request(2, 'elicitation/request', {
          invocationId: 'inv-1',
          question: '?',
          schema: { type: 'object' },
        }),
      );
      expect([
        (await host.next()).error.code,
        (await host.next()).error.code,
        agent.onSample.called,
      ]).to.deep.equal([-32009, -32009, false]);
      expect(await agent.output('tesseron__list_pending_claims')).to.deep.equal({
        pending: [{ app_id: 'scripted', name: 'Scripted' }],
      });
      const { message } = await failureOf(agent.call('scripted__run'));
      expect(message).to.include('There is no tool').and.not.include(welcome.claimCode);

      await agent.claim(` ${welcome.claimCode.toLowerCase().replace('-', ' ')}\n`);
      expect(await host.next()).to.nested.include({
        method: 'tesseron/claimed',
        'params.agent.id': 'spec-agent',
      });
      expect(await roundTrip(host, 'scripted__run')).to.equal('run');
    });

    it(`binds to a host on ${kind} that minted its own code`, async () => {
      const hostMintedClaim = {
        code: 'AB3X-7K',
        sessionId: 's',
        resumeToken: 't',
        mintedAt: Date.now(),
        expiresAt: Date.now() + 600_000,
        boundAgent: null,
      };
      const accept = await scriptedHost(agent.manifestDir, {
        kind,
        manifest: { helloHandledByHost: true, hostMintedClaim },
      });
      expect(JSON.stringify(await agent.output('tesseron__list_pending_claims')))
        .to.include('Scripted')
        .and.not.include('AB3X');
      const claiming = agent.claim('ab3x 7k');
      const host = await accept();
      if (kind === 'ws') {
        expect(host.offered).to.equal('tesseron-gateway,tesseron-bind.AB3X-7K');
      } else {
        const { id, params } = await host.next();
        expect(params).to.deep.equal({ code: 'AB3X-7K' });
        host.send({ jsonrpc: '2.0', id, result: { ok: true } });
      }
      expect((await host.greet()).result)
        .to.include({ sessionId: 's', resumeToken: 't' })
        .and.not.have.property('claimCode');
      expect((await host.next()).method).to.equal('tesseron/claimed');
      await claiming;
    });
  }

  it('resumes a claimed session once for each token, and takes a hello after a refusal', async () => {
    const { accept, welcome, close } = await claimedHost({});
    const { sessionId, resumeToken } = welcome;
    close();
    const second = await accept();
    expect((await second.greet({ sessionId, resumeToken: 'wrong' })).error.code).to.equal(-32011);
    expect(
      (await second.greet({ sessionId, resumeToken, app: { id: 'other', name: 'Other' } })).error
        .code,
    ).to.equal(-32011);
    const { result } = await second.greet({ sessionId, resumeToken, actions: [described('run')] });
    expect([result.sessionId, result.claimCode, result.resumeToken === resumeToken]).to.deep.equal([
      sessionId,
      undefined,
      false,
    ]);
    expect(await roundTrip(second, 'scripted__run')).to.equal('run');
    second.close();
    const third = await accept();
    expect((await third.greet({ sessionId, resumeToken })).error.code).to.equal(-32011);
    expect((await third.greet()).result).to.have.property('claimCode');
  });

  it('refuses another major version', async () => {
    const host = await (await scriptedHost(agent.manifestDir))();
    expect((await host.greet({ protocolVersion: '2.0.0' })).error.code).to.equal(-32000);
    await host.closed;
  });

  it('gives every action a legal name of its own, and routes by table', async () => {
    const names = ['a.b', 'a_b', 'a b', 'x__y', 'é', 'l'.repeat(100), `${'l'.repeat(100)}2`];
    const host = await claimedHost(
      { actions: names.map((name) => described(name)) },
      { id: 'my__app' },
    );
    const routed = [];
    for (const { name } of await agent.tools('my__app__')) {
      expect(name).to.match(/^[\w-]{1,64}$/);
      routed.push(await roundTrip(host, name));
    }
    expect(routed).to.deep.equal(names);
  });

  it('leaves out a bad action with a warning, and mends what it can', async () => {
    const actions = [
      null,
      described('text', { inputSchema: { type: 'string' } }),
      described('hint', { annotations: { readOnly: 'yes' } }),
      { name: 'bare' },
      described('open', {
        inputSchema: { properties: { any: true } },
        outputSchema: { type: 'nonsense' },
      }),
    ];
    await claimedHost({ actions });
    expect((await agent.tools('scripted__')).map(({ name }) => name)).to.deep.equal([
      'scripted__bare',
      'scripted__open',
    ]);
    await agent.warned('Left out "text"');
  });

  it('keeps its own deadline for a silent host, and cancels the invocation', async () => {
    const host = await claimedHost({ actions: [described('run', { timeoutMs: 1 })] });
    expect(await agent.failure('scripted__run')).to.equal(
      'Timeout (-32002): The app did not answer run within 2001 ms',
    );
    await host.find(({ method }) => method === 'actions/cancel');
  });

  it("lets no app's bad frame or manifest harm another", async () => {
    await agent.pair(appWith(() => 'fine'));
    writeFileSync(join(agent.manifestDir, 'broken.json'), '{');
    const host = await claimedHost({ actions: [described('run')] });
    host.send(
      '{oops',
      [],
      notification('log', 7),
      notification('actions/list_changed', {}),
      request(1, 'nope'),
    );
    const [failure] = await Promise.all([
      agent.failure('scripted__run'),
      host.nextInvoke().then((invoke) => host.answer(invoke, nested(600))),
    ]);
    expect(failure).to.include('limits.nesting is 512');
    host.send(`"${'x'.repeat(16 * 1024 * 1024)}"`);
    expect(await host.closed).to.equal(1009);
    expect(await agent.output('test__run')).to.equal('fine');
    await agent.warned('broken.json');
  });

  it('serves several apps at once, and of one app the newest live session', async () => {
    const other = createApp({ id: 'other', name: 'Other' });
    other.register(action({ name: 'run', handler: () => 'other' }));
    await agent.pair(other);
    await agent.pair(appWith(() => 'old'));
    const newest = await agent.pair(appWith(() => 'new'));
    expect([await agent.output('test__run'), await agent.output('other__run')]).to.deep.equal([
      'new',
      'other',
    ]);
    await Promise.all([agent.next('tools/list_changed'), newest.subscription.unsubscribe()]);
    expect(await agent.output('test__run')).to.equal('old');
  });

  it('reaches actions and resources through the meta tools', async () => {
    await agent.pair(
      appOf(
        action({ name: 'echo', handler: (input) => input }),
        resource({ name: 'state', read: () => ({ n: 1 }) }),
      ),
    );
    const { apps } = await agent.output('tesseron__list_actions');
    expect(apps[0]).to.nested.include({
      app_id: 'test',
      'actions[0].tool': 'test__echo',
      'resources[0].uri': 'tesseron://test/state',
    });
    expect(
      await agent.output('tesseron__invoke_action', {
        app_id: 'test',
        action: 'echo',
        args: { a: 1 },
      }),
    ).to.deep.equal({ a: 1 });
    expect(
      await agent.output('tesseron__read_resource', { app_id: ' Test', name: 'state' }),
    ).to.deep.equal({ n: 1 });
    expect(
      await agent.failure('tesseron__invoke_action', { app_id: 'none', action: 'echo' }),
    ).to.include('Claimed now: test');
  });

  it('sends images as images, and refuses a result over 8 MiB', async () => {
    await agent.pair(
      appWith(({ output, bytes }) => output ?? { text: 'x'.repeat(bytes as number) }),
    );
    const data = 'R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7';
    const url = `data:image/gif;base64,${data}`;
    const image = { type: 'image', mimeType: 'image/gif', data };
    expect((await agent.call('test__run', { output: url })).content).to.deep.equal([image]);
    expect((await agent.call('test__run', { output: { chart: url, n: 1 } })).content).to.deep.equal(
      [{ type: 'text', text: '{"chart":"[image 1]","n":1}' }, image],
    );
    expect(await agent.call('test__run', { output: [1] })).to.deep.equal({
      content: [{ type: 'text', text: '[1]' }],
      structuredContent: { result: [1] },
    });
    expect(await agent.output('test__run', { bytes: 8_000_000 })).to.have.length(8_000_011);
    expect(await agent.failure('test__run', { bytes: 9_000_000 })).to.include('the limit is 8 MiB');
  });
});
