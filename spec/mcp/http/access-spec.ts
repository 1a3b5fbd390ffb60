import { createConnection } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { mcpHandler } from 'tesseron-rx/mcp';
import { appOf, appWith, failureOf } from '../../support/apps.js';
import { as, authenticate, exchange, modern, mount, send, serve } from '../support.js';

const statusOf = async (url, headers) =>
  (await exchange(url, modern('tools/list', {}, headers))).status;
const statuses = (url, name, values, headers = {}) =>
  Promise.all(values.map((value) => statusOf(url, { ...headers, [name]: value })));

describe('who may reach an MCP endpoint', () => {
  it('listens on 127.0.0.1 at /mcp, and nowhere else', async () => {
    const { url } = await serve(appOf());
    expect(url).to.match(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
    const paths = ['/mcp/', '/mcp?a=1', '/', '/mcp/x'];
    const found = await Promise.all(paths.map((path) => statusOf(new URL(path, url), {})));
    expect(found).to.deep.equal([200, 200, 404, 404]);
  });

  it('takes a path and a port as people type them', async () => {
    const { url } = await serve(appOf(), { path: 'api/agents/', port: '0' });
    expect([new URL(url).pathname, await statusOf(url, {})]).to.deep.equal(['/api/agents', 200]);
  });

  it('names an address or a stop$ that is wrong', async () => {
    for (const [options, message] of [
      [{ port: 'http' }, "port: 'http' is not a port"],
      [{ port: NaN }, 'port: NaN is not a port'],
      [{ host: 5 }, 'host: it must be a string'],
      [{ path: 5 }, 'path: it must be a string'],
      [{ stop$: new AbortController().signal }, 'stop$: it must be an Observable'],
    ])
      expect((await failureOf(serve(appOf(), options))).message).to.include(message);
  });

  it('refuses to listen for other machines without authenticate, and says why', async () => {
    // The port is bad too, so that nothing could listen even if the check were gone.
    for (const host of ['0.0.0.0', '::', ''])
      expect((await failureOf(serve(appOf(), { host, port: -1 }))).message).to.match(
        /other machines.*Set authenticate/,
      );
  });

  it('answers 403 to a peer that is not loopback, unless it authenticates', async () => {
    const from = async (remoteAddress, options = {}) => {
      const { node } = mcpHandler(appOf(), options);
      const url = await mount((req, res) => {
        Object.defineProperty(req.socket, 'remoteAddress', { value: remoteAddress });
        return node(req, res);
      });
      return statusOf(url, as('ann'));
    };
    const peers = ['192.0.2.1', undefined, '::1', '::ffff:127.0.0.1'];
    expect(await Promise.all(peers.map((peer) => from(peer)))).to.deep.equal([403, 403, 200, 200]);
    expect(await from('192.0.2.1', { authenticate })).to.equal(200);
  });

  it('answers 403 to what a local proxy passes on from another machine', async () => {
    const { url } = await serve(appOf());
    for (const [name, local, remote] of [
      ['x-forwarded-for', '127.0.0.1:50, ::1', '127.0.0.1, 192.0.2.1'],
      ['x-real-ip', '::1', '192.0.2.1'],
      ['forwarded', 'for="[::1]:50";proto=http', 'proto=http;For=192.0.2.1'],
    ])
      expect(await statuses(url, name, [local, remote]), name).to.deep.equal([200, 403]);
  });

  it('answers 403, and names the cure, where it cannot tell the sender: by fetch, or behind a bare proxy', async () => {
    const { fetch, close } = mcpHandler(appOf());
    const byFetch = await fetch(new Request('http://localhost/mcp', modern('tools/list')));
    expect([
      byFetch.status,
      (await byFetch.json()).error.message.includes("() => ({ id: 'me' })"),
    ]).to.deep.equal([403, true]);
    await close();

    const { url } = await serve(appOf());
    const socket = createConnection(Number(new URL(url).port), '127.0.0.1');
    socket.write('POST /mcp HTTP/1.0\r\nHost: localhost\r\n\r\n');
    expect(await text(socket)).to.match(/^HTTP\/1.1 403 [^]*names no sender. Set authenticate/);
  });

  it('wants a local Host without authenticate', async () => {
    const { url } = await serve(appOf(), { allowedHosts: ['Dev.test'] });
    const hosts = [
      'LOCALHOST:1',
      '[::1]',
      'a.localhost',
      'dev.test:8',
      'x.test',
      'localhost.x.test',
    ];
    expect(await statuses(url, 'host', hosts)).to.deep.equal([200, 200, 200, 200, 403, 403]);
  });

  it('takes any Host with authenticate, unless allowedHosts is given', async () => {
    const hosts = ['api.test', 'x.test', 'localhost'];
    const open = await serve(appOf(), { authenticate });
    const named = await serve(appOf(), { authenticate, allowedHosts: [' api.test:443 '] });
    expect(await statuses(open.url, 'host', hosts, as('ann'))).to.deep.equal([200, 200, 200]);
    expect(await statuses(named.url, 'host', hosts, as('ann'))).to.deep.equal([200, 403, 403]);
  });

  it('refuses a foreign Origin', async () => {
    const origins = ['http://localhost:5173', 'https://api.test', 'https://x.test', 'null'];
    const local = await serve(appOf());
    const shipped = await serve(appOf(), { authenticate });
    expect(await statuses(local.url, 'origin', origins)).to.deep.equal([200, 403, 403, 403]);
    expect(
      await statuses(shipped.url, 'origin', origins, { ...as('ann'), host: 'api.test' }),
    ).to.deep.equal([403, 200, 403, 403]);
  });

  it('gives an allowed origin CORS, on a preflight and on a 401 too', async () => {
    const { url } = await serve(appOf(), { authenticate, allowedOrigins: ['https://App.test/'] });
    const origin = 'https://app.test';
    const asked = { origin, 'access-control-request-headers': 'authorization, mcp-method' };
    const preflight = await send(url, { method: 'OPTIONS', headers: asked });
    expect(preflight.status).to.equal(204);
    expect(preflight.headers).to.include({
      'access-control-allow-origin': origin,
      'access-control-allow-headers': 'authorization, mcp-method',
    });
    const { status, headers } = await exchange(url, modern('tools/list', {}, { origin }));
    expect([status, headers['access-control-allow-origin']]).to.deep.equal([401, origin]);
    expect(headers['access-control-expose-headers']).to.match(/Mcp-Session-Id.*WWW-Authenticate/);
    expect(await statusOf(url, { ...as('ann'), origin: 'http://app.test' })).to.equal(403);
  });

  it('names an option that is wrong, or unknown', () => {
    for (const [options, message] of [
      [{ allowedOrigins: ['*'] }, 'allowedOrigins: "*"'],
      [{ allowedHosts: ['*.a.test'] }, 'allowedHosts: "*.a.test"'],
      [{ allowedHosts: 'a.test' }, 'it must be a list'],
      [{ allowedHosts: '' }, 'it must be a list'],
      [{ allowedOrigins: [undefined] }, 'allowedOrigins: undefined is not of the form'],
      [{ maskErrors: '' }, 'maskErrors: it must be true or false'],
      [{ limits: { session: 1 } }, 'limits.session:'],
      [{ limits: { sessions: 0 } }, 'positive integer'],
      [{ drainMs: NaN }, 'drainMs'],
      [{ drainDelayMs: -1 }, 'drainDelayMs'],
      [{ backplane: 'redis://localhost' }, 'it must come from redisBackplane()'],
      [
        {
          resourceMetadata: {
            resource: 'https://a.test/mcp#x',
            authorizationServers: ['https://b.test'],
          },
        },
        'no fragment',
      ],
      [
        { resourceMetadata: { resource: 'https://a.test/mcp', authorizationServers: [] } },
        'at least one',
      ],
      [{ authenticate: 'secret' }, 'must be a function'],
      [{ resourceMetadata: { resource: '/mcp', authorizationServers: [] } }, 'full URL'],
    ])
      expect(() => mcpHandler(appOf(), options as any)).to.throw(message as string);
    const app = appWith(() => 1);
    mcpHandler(app, { authenticat: authenticate } as any);
    expect(app.errors[0].message).to.include('"authenticat"');
  });
});
