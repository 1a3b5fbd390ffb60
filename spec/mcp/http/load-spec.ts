import { once } from 'node:events';
import { createConnection } from 'node:net';
import { expect } from 'chai';
import { BehaviorSubject, NEVER, Subject, timer } from 'rxjs';
import { resource } from 'tesseron-rx';
import { appOf, appWith, until } from '../../support/apps.js';
import { afterTest } from '../../support/cleanup.js';
import {
  as,
  authenticate,
  callOf,
  counted,
  exchange,
  fakeTimers,
  legacy,
  modern,
  openSession,
  send,
  serve,
  started,
  textOf,
} from '../support.js';

const asRaw = ({ headers, body }) =>
  [
    'POST /mcp HTTP/1.1',
    'host: localhost',
    ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`),
    `content-length: ${Buffer.byteLength(body)}`,
    '',
    body,
  ].join('\r\n');

/** A connection that sends requests and reads nothing. */
async function stalled(url, ...requests) {
  const socket = createConnection(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
  afterTest(() => socket.destroy());
  await once(socket, 'connect');
  socket.pause().write(requests.map(asRaw).join(''));
  return socket;
}

describe('an MCP endpoint under load', () => {
  it('refuses new work to a principal with 64 MiB unread, over however many connections, and serves others', async () => {
    const calls$ = new BehaviorSubject(0);
    const app = appWith(
      ({ isLarge }) => (calls$.next(calls$.value + 1), isLarge ? 'x'.repeat(8e6) : 'small'),
    );
    const { url } = await serve(app, { authenticate, limits: { resultChars: Infinity } });
    const call = (token, input = {}) =>
      modern('tools/call', { name: 'run', arguments: input }, as(token));
    const sockets = [];
    while ((await exchange(url, call('ann'))).status === 200) {
      const before = calls$.value;
      sockets.push(await stalled(url, call('ann', { isLarge: true })));
      await until(calls$, (count) => count > before);
      expect(sockets.length).to.be.below(40);
    }
    expect((await exchange(url, call('ann'))).status).to.equal(429);
    expect(textOf((await exchange(url, call('bob'))).result)).to.equal('small');
    sockets.forEach((socket) => socket.destroy());
    while ((await exchange(url, call('ann'))).status !== 200);
  });

  it('gives up on a batch that nobody reads', async () => {
    const app = appWith(() => 'x'.repeat(8e6));
    const { url } = await serve(app, { limits: { resultChars: Infinity } });
    const session = await openSession(url);
    const body = JSON.stringify(
      Array.from({ length: 12 }, (_, id) => ({ jsonrpc: '2.0', ...callOf('run', {}, id) })),
    );
    const clock = fakeTimers();
    await Promise.all([started(app), stalled(url, { ...legacy({}, session), body })]);
    while (app.errors.length === 0) await clock.tickAsync(1000);
    expect(app.errors[0].message).to.include('not reading');
  });

  it('cancels both of two pipelined calls when their connection drops, and can then stop', async () => {
    const [work$, stop$] = [counted(NEVER), new Subject<void>()];
    const { url, completed } = await serve(
      appWith(() => work$),
      { stop$, drainMs: Infinity },
    );
    const call = modern('tools/call', { name: 'run' });
    const socket = await stalled(url, call, call);
    await work$.has(2);
    socket.destroy();
    await work$.has(0);
    stop$.next();
    await completed;
  });

  it('lets no read pass a drain by a requestState', async () => {
    const stop$ = new Subject<void>();
    const app = appWith(() => NEVER);
    app.register(resource({ name: 'r', read: () => 1 }));
    const { url } = await serve(app, { stop$ });
    send(url, modern('tools/call', { name: 'run' })).catch(() => {});
    await started(app);
    stop$.next();
    const read = modern('resources/read', { uri: 'tesseron://test/r', requestState: 'x' });
    expect((await exchange(url, read)).status).to.equal(503);
  });
});

describe('what real clients send', () => {
  for (const era of ['2025', '2026'])
    it(`gets JSON for a ${era} call that accepts nothing else, whatever it reports`, async () => {
      const { url } = await serve(
        appWith((_, ctx) => (ctx.progress({ percent: 1 }), ctx.log('x'), timer(1))),
      );
      const [accept, params] = [
        { accept: 'application/json' },
        { name: 'run', _meta: { progressToken: 1 } },
      ];
      const request =
        era === '2026'
          ? modern('tools/call', params, accept)
          : legacy(
              { id: 1, method: 'tools/call', params },
              { ...(await openSession(url)), ...accept },
            );
      const { headers, result } = await exchange(url, request);
      expect([headers['content-type'], textOf(result)]).to.deep.equal(['application/json', '0']);
    });

  it('gets one array for a batch that accepts only JSON', async () => {
    const { url } = await serve(appOf());
    const body = JSON.stringify([5, 6].map((id) => ({ jsonrpc: '2.0', id, method: 'ping' })));
    const response = await fetch(url, {
      ...legacy({}, { ...(await openSession(url)), accept: 'application/json' }),
      body,
    });
    expect((await response.json()).map(({ id }) => id)).to.deep.equal([5, 6]);
  });

  it('has each Mcp-Param header checked against its argument', async () => {
    const properties = {
      region: { type: 'string', 'x-mcp-header': 'Region' },
      count: { type: 'integer', 'x-mcp-header': 'Count' },
    };
    const { url } = await serve(appWith(() => 'ran', { input: { type: 'object', properties } }));
    for (const [input, headers, status] of [
      [{ region: 'eu', count: 42 }, { 'mcp-param-region': 'eu', 'mcp-param-count': '42.0' }, 200],
      [
        { region: 'größe' },
        { 'mcp-param-region': `=?base64?${Buffer.from('größe').toString('base64')}?=` },
        200,
      ],
      [{ region: null }, {}, 200],
      [{ region: 'eu' }, { 'mcp-param-region': 'us' }, 400],
      [{ region: 'eu' }, {}, 400],
      [{}, { 'mcp-param-region': 'eu' }, 400],
      [{ region: 'eu' }, { 'mcp-param-region': '=?base64?ZXU?=' }, 400],
    ] as const) {
      const answer = await exchange(
        url,
        modern('tools/call', { name: 'run', arguments: input }, headers),
      );
      expect([answer.status, answer.error?.code], JSON.stringify(headers)).to.deep.equal([
        status,
        status === 400 ? -32020 : undefined,
      ]);
    }
  });

  it('is refused with no id if it has none, and in 2026 with no retired code', async () => {
    const { url } = await serve(appOf(), { authenticate });
    const refused = await exchange(url, modern('tools/list'));
    expect([refused.status, refused.error.code, 'id' in refused]).to.deep.equal([
      401,
      -32600,
      false,
    ]);
  });
});
