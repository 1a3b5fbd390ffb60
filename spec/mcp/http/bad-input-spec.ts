import { expect } from 'chai';
import { Subject, take } from 'rxjs';
import { serveHttp } from 'tesseron-rx/mcp';
import { appOf, appWith, failureOf, nested, until } from '../../support/apps.js';
import { exchange, modern, POST_HEADERS, serve, started, textOf } from '../support.js';

const post = (body, headers = {}) => ({
  method: 'POST',
  headers: { ...POST_HEADERS, ...headers },
  body,
});
const callWith = (input) => modern('tools/call', { name: 'run', arguments: input });

describe('bad input over HTTP', () => {
  const long = JSON.stringify({ text: 'x'.repeat(300_000) });
  const CASES: [string, any, number, number, string?][] = [
    ['a malformed body', post('{"a":'), 400, -32700],
    ['an empty body', post(''), 400, -32700],
    ['bytes that are no UTF-8', post(Buffer.from('"\xff"', 'latin1')), 400, -32700],
    ['null', post('null'), 400, -32600],
    ['JSON that is no message', post('{"a":1}'), 400, -32600],
    ['an empty batch', post('[]'), 400, -32600],
    ['a batch of nothing', post('[null]'), 400, -32600],
    ['a deep body', callWith({ a: nested(50) }), 400, -32600, 'limits.nesting is 20'],
    [
      'a body deeper than the stack',
      post('['.repeat(1e5) + ']'.repeat(1e5)),
      400,
      -32600,
      'limits.nesting',
    ],
    ['a long body', post(long), 413, -32000, 'limits.bodyBytes is 250000'],
    [
      'a long body of no stated length',
      post(long, { 'transfer-encoding': 'chunked' }),
      413,
      -32000,
    ],
    ['another content type', post('{}', { 'content-type': 'text/plain' }), 415, -32000],
    ['another method', { method: 'PUT' }, 405, -32000],
    ['a GET with no session', {}, 405, -32000],
    [
      'a 2025 request with no session',
      post('{"jsonrpc":"2.0","id":1,"method":"ping"}'),
      400,
      -32000,
      'initialize',
    ],
    [
      'a header that belies its body',
      modern('tools/list', {}, { 'mcp-method': 'ping' }),
      400,
      -32020,
    ],
    [
      'a name that belies its body',
      modern('tools/call', { name: 'run' }, { 'mcp-name': 'other' }),
      400,
      -32020,
      'Mcp-Name',
    ],
    ['no method header', modern('tools/list', {}, { 'mcp-method': '' }), 400, -32020],
    [
      'a later revision',
      post(modern('tools/list').body.replace('2026', '2099'), {
        'mcp-protocol-version': '2099-07-28',
      }),
      400,
      -32022,
    ],
    ['an unknown method', modern('nope'), 404, -32601],
    ['arguments that are no object', callWith(7), 200, -32602],
    [
      'a listen with a bad filter',
      modern('subscriptions/listen', { notifications: 7 }),
      200,
      -32602,
    ],
  ];

  for (const [name, request, status, code, words = ''] of CASES)
    it(`answers ${name} with ${status} and ${code}, and harms no other call`, async () => {
      const gate$ = new Subject();
      const app = appWith(() => gate$.pipe(take(1)));
      const { url } = await serve(app, { limits: { bodyBytes: 250_000, nesting: 20 } });
      const other = exchange(url, callWith({}));
      await started(app);
      const answer = await exchange(url, request);
      expect([answer.status, answer.error.code]).to.deep.equal([status, code]);
      expect(answer.error.message).to.include(words);
      gate$.next('fine');
      expect([textOf((await other).result), app.errors]).to.deep.equal(['fine', []]);
    });

  it('fails on a port in use, to onError if the subscriber does not listen', async () => {
    const port = Number(new URL((await serve(appOf())).url).port);
    expect((await failureOf(serve(appOf(), { port }))).code).to.equal('EADDRINUSE');
    const app = appOf();
    serveHttp(app, { port }).subscribe();
    expect(await until(app.errors$)).to.include({ code: 'EADDRINUSE' });
  });
});
