import { once } from 'node:events';
import { request as post } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { WebSocketServer } from 'ws';
import { pageGuard } from '../../lib/bridge/page-guard.js';
import { request } from '../support/apps.js';
import { startBridge } from '../support/bridges.js';
import { upgrade } from '../support/sockets.js';

describe("the bridge's guard", () => {
  async function admits(bridge, origin, host?) {
    const { status } = await upgrade(bridge.url, [], { origin, headers: host && { host } });
    expect(status).to.be.oneOf([undefined, 403]);
    return status === undefined;
  }

  it('takes loopback origins and hosts, and no others', async () => {
    const bridge = await startBridge();
    for (const origin of [
      'http://localhost:4200',
      'https://127.0.0.1',
      'http://[::1]:1',
      'http://app.localhost',
    ])
      expect(await admits(bridge, origin), origin).to.be.true;
    for (const origin of [
      'https://site.example',
      'null',
      'http://localhost.example',
      'http://127.0.0.1.example',
      'file://',
    ])
      expect(await admits(bridge, origin), origin).to.be.false;
    expect(await admits(bridge, 'http://localhost', 'rebound.example')).to.be.false;
  });

  it('adds exactly the allowed origins, as people write them', async () => {
    const bridge = await startBridge({ allowedOrigins: [' HTTPS://App.test:4200/ '] });
    expect(await admits(bridge, 'https://app.test:4200', 'app.test:4200')).to.be.true;
    for (const origin of ['http://app.test:4200', 'https://app.test'])
      expect(await admits(bridge, origin), origin).to.be.false;
    expect(() => pageGuard(['app.test'])).to.throw('"app.test" is not of the form');
  });

  it('tells onError once of each origin that it refuses, and of an unknown option', async () => {
    const bridge = await startBridge({ allowOrigins: ['https://a.example'] });
    const messages = [];
    bridge.errors$.subscribe(({ message }) => messages.push(message));
    for (const name of ['a', 'b', 'a']) await admits(bridge, `https://${name}.example`);
    expect(messages[0]).to.include('ignored the unknown option "allowOrigins"');
    expect(messages.slice(1)).to.deep.equal(
      ['a', 'b'].map(
        (name) =>
          `The bridge refused a page of "https://${name}.example". This Origin is not allowed: add it to allowedOrigins`,
      ),
    );
  });

  it('takes only loopback peers', () => {
    const reasonFor = (remoteAddress) =>
      pageGuard([])({ socket: { remoteAddress }, headers: { host: 'localhost' } } as any);
    expect(['127.0.0.1', '::1', '::ffff:127.0.0.1'].map(reasonFor)).to.deep.equal([
      undefined,
      undefined,
      undefined,
    ]);
    for (const address of ['192.0.2.1', '::ffff:192.0.2.1', undefined])
      expect(reasonFor(address)).to.include('Only this machine');
  });

  it("refuses any Origin on the gateway's path", async () => {
    const bridge = await startBridge();
    const page = await upgrade(bridge.url);
    page.send(
      request(1, 'tesseron/hello', { protocolVersion: '1.2.0', app: { id: 'page', name: 'Page' } }),
    );
    const { claimCode } = (await page.next()).result;
    const protocols = ['tesseron-gateway', `tesseron-bind.${claimCode}`];
    expect(
      await upgrade(bridge.endpointOf(claimCode).url, protocols, { origin: 'http://localhost' }),
    ).to.deep.equal({
      status: 403,
    });
  });

  it('lets the server answer a request that offers an upgrade which nobody takes', async () => {
    const { server, url } = await startBridge();
    server.on('request', (request, response) => request.pipe(response));
    const headers = { connection: 'Upgrade, close', upgrade: 'h2c' };
    const [response] = await once(
      post(new URL('/api', url.replace('ws', 'http')), { method: 'POST', headers }).end('body'),
      'response',
    );
    expect([response.statusCode, await text(response)]).to.deep.equal([200, 'body']);
  });

  it('leaves other upgrades alone', async () => {
    const { server, url } = await startBridge();
    const others = new WebSocketServer({ noServer: true });
    server.on(
      'upgrade',
      (request, socket, head) =>
        request.url === '/other' &&
        others.handleUpgrade(request, socket, head, (peer) => peer.send('"mine"')),
    );
    expect(await (await upgrade(new URL('/other', url))).next()).to.equal('mine');
  });
});
