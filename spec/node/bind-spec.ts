import { once } from 'node:events';
import { connect } from 'node:net';
import { expect } from 'chai';
import sinon from 'sinon';
import { ErrorCode } from 'tesseron-rx';
import { invoke, result } from 'tesseron-rx/testing';
import { appWith, request, welcomeTo } from '../support/apps.js';
import { afterTest, fakeClock } from '../support/cleanup.js';
import { attach, bind, dial, startHost, upgrade } from '../support/sockets.js';

const WRONG = 'WWWW-W0';
const hostOn = (transport, options = {}) =>
  startHost(
    appWith(() => 'done'),
    { transport, ...options },
  );

async function expectServing(gateway) {
  gateway.send(invoke('run'));
  expect(await gateway.next()).to.deep.equal(result('done'));
}

describe('binding on a WebSocket', () => {
  const statusOf = async ({ endpoint }, ...codes) =>
    (
      await upgrade(endpoint.url, [
        'tesseron-gateway',
        ...codes.map((code) => `tesseron-bind.${code}`),
      ])
    ).status;

  it('selects only the gateway subprotocol, and takes the code in any letter case', async () => {
    const host = await hostOn('ws');
    const gateway = await attach({ ...host, claimCode: host.claimCode.toLowerCase() });
    expect([gateway.webSocket.protocol, gateway.webSocket.extensions]).to.deep.equal([
      'tesseron-gateway',
      '',
    ]);
    await expectServing(gateway);
  });

  it('refuses a wrong, malformed, double or missing bind, and still takes a good one', async () => {
    const host = await hostOn('ws');
    expect(await statusOf(host, WRONG)).to.equal(403);
    for (const malformed of ['', 'a.b', 'A'.repeat(65)])
      expect(await statusOf(host, malformed)).to.equal(400);
    expect(await statusOf(host, host.claimCode, WRONG)).to.equal(400);
    expect(await statusOf(host)).to.equal(426);
    await expectServing(await attach(host));
  });

  it('answers 409 while a bind is under way or done, and to a spent code for good', async () => {
    const host = await hostOn('ws');
    const gateway = await dial(host.endpoint, host.claimCode);
    expect([await statusOf(host, host.claimCode), await statusOf(host, WRONG)]).to.deep.equal([
      409, 409,
    ]);
    gateway.close();
    await host.nextCode(host.claimCode);
    expect(await statusOf(host, host.claimCode)).to.equal(409);
  });

  it('answers 429 to the right code once locked', async () => {
    const host = await hostOn('ws');
    for (let tries = 0; tries < 5; tries++) expect(await statusOf(host, WRONG)).to.equal(403);
    expect(await statusOf(host, host.claimCode)).to.equal(429);
  });

  it('refuses a web page, whatever it knows', async () => {
    const { endpoint, claimCode } = await hostOn('ws');
    const protocols = ['tesseron-gateway', `tesseron-bind.${claimCode}`];
    expect(await upgrade(endpoint.url, protocols, { origin: 'http://localhost' })).to.deep.equal({
      status: 403,
    });
  });

  it('destroys an upgrade without the subprotocol, and refuses one over 4 KiB', async () => {
    const { endpoint } = await hostOn('ws');
    expect(await upgrade(endpoint.url)).to.deep.equal({ status: 0 });
    const headers = { padding: 'x'.repeat(4096) };
    expect(await upgrade(endpoint.url, ['tesseron-gateway'], { headers })).to.deep.equal({
      status: 431,
    });
  });

  it('answers 409 to a second gateway when gateways mint', async () => {
    const host = await hostOn('ws', { claim: 'gateway' });
    const first = await attach(host);
    expect(await statusOf(host)).to.equal(409);
    await expectServing(first);
  });
});

describe('binding on a Unix socket', () => {
  it('answers the bind before the hello, and takes the code in any letter case', async () => {
    const host = await hostOn('uds');
    const gateway = await attach({ ...host, claimCode: host.claimCode.toLowerCase() });
    expect([gateway.bound.result, gateway.hello.method]).to.deep.equal([
      { ok: true },
      'tesseron/hello',
    ]);
    await expectServing(gateway);
  });

  it('closes on a wrong code, and on the right one once locked', async () => {
    const { endpoint, claimCode } = await hostOn('uds');
    for (const code of [WRONG, WRONG, WRONG, WRONG, WRONG, claimCode]) {
      const { bound, closed } = await dial(endpoint, code);
      expect(bound.error.code).to.equal(ErrorCode.Unauthorized);
      await closed;
    }
  });

  it('stays open for a good bind after a malformed or a spent one', async () => {
    const host = await hostOn('uds');
    (await attach(host)).close();
    const fresh = await host.nextCode(host.claimCode);
    const gateway = await dial(host.endpoint);
    gateway.send(
      bind(7),
      request('bind', 'tesseron/bind'),
      bind('a b'),
      bind(host.claimCode),
      bind(fresh),
    );
    for (const code of [-32602, -32602, -32602, -32009])
      expect((await gateway.next()).error.code).to.equal(code);
    expect((await gateway.next()).result).to.deep.equal({ ok: true });
  });

  it('refuses a bind once one is done, on that connection or on one that waited', async () => {
    const host = await hostOn('uds');
    const waiting = await dial(host.endpoint);
    const gateway = await attach(host);
    for (const peer of [gateway, waiting]) {
      peer.send(bind(host.claimCode));
      expect((await peer.next()).error.code).to.equal(ErrorCode.Unauthorized);
    }
    await expectServing(gateway);
  });

  it('answers -32600 to a first frame that is no bind, closes, and runs nothing', async () => {
    const handler = sinon.spy();
    const gateway = await dial((await startHost(appWith(handler), { transport: 'uds' })).endpoint);
    gateway.send(invoke('run'));
    expect(await gateway.next()).to.nested.include({
      id: '1',
      'error.code': ErrorCode.InvalidRequest,
    });
    await gateway.closed;
    expect(handler.called).to.be.false;
  });

  it('closes on 4 KiB before a bind, but not in the same write after one', async () => {
    const host = await hostOn('uds');
    const flood = await dial(host.endpoint);
    flood.socket.write('x'.repeat(4097));
    await flood.closed;
    expect(host.app.errors[0].message).to.include('limits.unboundFrameBytes is 4096');
    const gateway = await dial(host.endpoint);
    gateway.send(bind(host.claimCode), invoke('run', { text: 'x'.repeat(5000) }));
    await gateway.next();
    gateway.send(welcomeTo(await gateway.next()));
    expect(await gateway.next()).to.deep.equal(result('done'));
  });

  it('closes a second connection at once', async () => {
    const host = await hostOn('uds', { claim: 'gateway' });
    const first = await attach(host);
    await (
      await dial(host.endpoint)
    ).closed;
    await expectServing(first);
  });
});

for (const transport of ['ws', 'uds']) {
  describe(`a host that mints, on ${transport}`, () => {
    function idle({ kind, url, path }) {
      const socket = connect(
        kind === 'ws' ? { host: '127.0.0.1', port: Number(new URL(url).port) } : { path },
      );
      afterTest(() => socket.destroy());
      return socket.on('error', () => undefined).resume();
    }

    for (const [how, leave] of Object.entries({
      leaves: async (host) => (await attach(host)).close(),
      'refuses the hello': async (host) => {
        const gateway = await dial(host.endpoint, host.claimCode);
        gateway.send({
          jsonrpc: '2.0',
          id: (await gateway.next()).id,
          error: { code: -32000, message: 'No' },
        });
        await gateway.closed;
      },
    })) {
      it(`has a fresh code and manifest when its gateway ${how}`, async () => {
        const host = await hostOn(transport);
        const before = host.manifest().hostMintedClaim;
        await leave(host);
        const claimCode = await host.nextCode(host.claimCode);
        const after = host.manifest().hostMintedClaim;
        expect(after).to.include({ code: claimCode, boundAgent: null });
        expect(after.resumeToken).not.to.equal(before.resumeToken);
        const gateway = await attach({ ...host, claimCode });
        expect(gateway.hello.method).to.equal('tesseron/hello');
        await expectServing(gateway);
      });
    }

    it('lets the real gateway past any number of idle connections', async () => {
      const host = await hostOn(transport);
      for (let count = 0; count < 150; count++) await once(idle(host.endpoint), 'connect');
      await expectServing(await attach(host));
    });

    it('closes a connection that does not bind in time', async () => {
      const host = await hostOn(transport, { limits: { handshakeMs: 20 } });
      await once(idle(host.endpoint), 'close');
      expect(host.state$.value.claimCode).to.equal(host.claimCode);
    });

    it('closes on a gateway that binds and sends no welcome in 10 s', async () => {
      const clock = fakeClock();
      const host = await hostOn(transport);
      const gateway = await dial(host.endpoint, host.claimCode);
      await gateway.next();
      clock.tick(10_000);
      await gateway.closed;
      expect(host.state$.value.claimCode).to.be.a('string').and.not.equal(host.claimCode);
    });
  });
}
