import { expect } from 'chai';
import { createRemoteJWKSet, generateKeyPair, SignJWT } from 'jose';
import { appOf } from '../support/apps.js';
import { importDoc } from '../support/doc-code.js';
import { as, connect, exchange, modern, MODERN, mount, serve } from './support.js';

describe('the page on serving MCP', () => {
  it('has a server that works, and takes only good tokens', async () => {
    const [{ secured }, offers, { serverFor }] = await Promise.all(
      ['auth', 'orders', 'mount'].map((name) => importDoc(`serving/${name}`)),
    );
    const [keys, strangers] = await Promise.all([
      generateKeyPair('ES256'),
      generateKeyPair('ES256'),
    ]);
    const tokenOf = (claims, { privateKey } = keys) =>
      new SignJWT({
        iss: 'https://login.example.com',
        aud: 'https://shop.example.com/mcp',
        ...claims,
      })
        .setProtectedHeader({ alg: 'ES256' })
        .sign(privateKey);
    const { server } = serverFor(
      appOf(...Object.values(offers)),
      secured(() => keys.publicKey),
    );
    const url = await mount((req, res) => server.emit('request', req, res));

    for (const token of [
      'garbage',
      await tokenOf({ sub: 'ann' }, strangers),
      await tokenOf({ sub: 'ann', exp: 1 }),
      await tokenOf({ sub: 'ann', aud: 'https://other.example.com' }),
    ])
      expect((await exchange(url, modern('tools/list', {}, as(token)))).status).to.equal(401);

    const ann = await connect(MODERN, url, {
      token: await tokenOf({ sub: 'ann', scope: 'refunds' }),
    });
    const bob = await connect(MODERN, url, { token: await tokenOf({ sub: 'bob' }) });
    expect(await ann.text('refund', { id: '1' })).to.equal('{"refunded":true}');
    expect((await ann.read('orders://1')).text).to.include('refunded');
    expect((await bob.read('orders://1')).text).to.equal('null');
    expect(await bob.toolNames()).not.to.include('refund');
  });

  it('blames no token for a key server that fails', async () => {
    const { secured } = await importDoc('serving/auth');
    const { privateKey } = await generateKeyPair('ES256');
    const token = await new SignJWT({}).setProtectedHeader({ alg: 'ES256' }).sign(privateKey);
    for (const [status, body, expected] of [
      [503, '', 500],
      [200, '<html>', 500],
      [200, '{}', 500],
      [200, '{"keys":[]}', 401],
    ] as const) {
      const keyServer = await mount((_, res) => res.writeHead(status).end(body));
      const { url } = await serve(appOf(), secured(createRemoteJWKSet(new URL(keyServer))));
      const answer = await exchange(url, modern('tools/list', {}, as(token)));
      expect(answer.status, body).to.equal(expected);
    }
  });
});
