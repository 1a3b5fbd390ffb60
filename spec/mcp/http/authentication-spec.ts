import { expect } from 'chai';
import { map, NEVER, of } from 'rxjs';
import { action, prompt, resource, TesseronError } from 'tesseron-rx';
import { appOf, appWith, boom, failureOf } from '../../support/apps.js';
import {
  as,
  authenticate,
  callOf,
  CLIENTS,
  connect,
  counted,
  exchange,
  fakeTimers,
  legacy,
  modern,
  MODERN,
  OLD,
  openSession,
  send,
  serve,
  textOf,
} from '../support.js';

const resourceMetadata = {
  resource: 'https://api.test/mcp',
  authorizationServers: ['https://login.test'],
  scopesSupported: ['orders'],
};

describe('authenticate', () => {
  it('gives nobody a 401 that leads to the metadata, which anybody may read', async () => {
    const { url } = await serve(appOf(), { authenticate, resourceMetadata });
    const path = '/.well-known/oauth-protected-resource/mcp';
    const challenge = async (headers) => {
      const answer = await exchange(url, modern('tools/list', {}, headers));
      return [answer.status, answer.headers['www-authenticate']];
    };
    const where = `scope="orders", resource_metadata="https://api.test${path}"`;
    expect(await challenge({})).to.deep.equal([401, `Bearer ${where}`]);
    expect(await challenge({ authorization: 'Basic YTpi' })).to.deep.equal([
      401,
      `Bearer ${where}`,
    ]);
    expect(await challenge(as('nobody'))).to.deep.equal([
      401,
      `Bearer error="invalid_token", ${where}`,
    ]);
    for (const wellKnown of [path, '/.well-known/oauth-protected-resource'])
      expect(
        await exchange(new URL(wellKnown, url), { headers: { origin: 'https://x.test' } }),
      ).to.deep.nested.include({
        'headers.access-control-allow-origin': '*',
        resource: 'https://api.test/mcp',
        authorization_servers: ['https://login.test'],
        scopes_supported: ['orders'],
      });
  });

  it('has no metadata unless it is given some', async () => {
    const { url } = await serve(appOf(), { authenticate });
    const wellKnown = new URL('/.well-known/oauth-protected-resource', url);
    expect((await exchange(wellKnown, {})).status).to.equal(404);
    expect((await exchange(url, {})).headers['www-authenticate']).to.match(/^Bearer /);
  });

  it('runs on every request of a session, whose calls get the principal as it is then', async () => {
    const { url } = await serve(
      appWith((_, ctx) => ctx.principal),
      { authenticate },
    );
    const session = await openSession(url, as('ann:read'));
    const call = (token) => exchange(url, legacy(callOf('run'), { ...session, ...as(token) }));
    expect((await call('ann:write')).result.structuredContent).to.deep.equal({
      id: 'ann',
      scopes: ['write'],
    });
    expect((await call('nobody')).status).to.equal(401);
  });

  it('is asked again for each answer, so one from a token that has lost a scope ends the call', async () => {
    const allow = ({ scopes }: any) => scopes.includes('admin');
    const app = appWith((_, ctx) => ctx.confirm$('?'), { allow });
    const { url } = await serve(app, { authenticate });
    const call = (token, params = {}) =>
      exchange(url, modern('tools/call', { name: 'run', ...params }, as(token)));
    const { requestState } = (await call('ann:admin')).result;
    const answer = { requestState, inputResponses: { q1: { action: 'accept' } } };
    expect(textOf((await call('ann', answer)).result)).to.include('no longer offered');

    const session = await openSession(url, as('ann:admin'));
    const asking = await send(url, legacy(callOf('run'), session));
    const { id } = await asking.find(({ method }) => method === 'elicitation/create');
    await exchange(url, legacy({ id, result: { action: 'accept' } }, { ...session, ...as('ann') }));
    expect(textOf((await asking.last()).result)).to.include('no longer offered');
  });

  for (const method of ['tools/call', 'prompts/get'])
    it(`refuses to resume a ${method} once its allow has changed its mind`, async () => {
      const banned = new Set();
      const definition = {
        name: 'run',
        allow: ({ id }) => !banned.has(id),
        handler: (_, ctx) => ctx.confirm$('?').pipe(map(String)),
      };
      const { url } = await serve(appOf(action(definition), prompt(definition)), { authenticate });
      const call = (params = {}) =>
        exchange(url, modern(method, { name: 'run', ...params }, as('ann')));
      const { requestState } = (await call()).result;
      banned.add('ann');
      const { error, result } = await call({
        requestState,
        inputResponses: { q1: { action: 'accept' } },
      });
      expect(error?.message ?? textOf(result)).to.include('run is no longer offered');
    });

  for (const era of ['2025', '2026'])
    it(`is asked again within a minute for a ${era} watch, which ends with its token`, async () => {
      const [source$, revoked] = [counted(NEVER), new Set()];
      const app = appOf(
        resource({ name: 'live', source: source$, allow: ({ id }) => id === 'ann' }),
      );
      const { url } = await serve(app, {
        authenticate: (request) => (revoked.size ? undefined : authenticate(request)),
      });
      const uri = 'tesseron://test/live';
      const session = await openSession(url, as('ann'));
      await exchange(
        url,
        legacy({ id: 1, method: 'resources/subscribe', params: { uri } }, session),
      );
      const clock = fakeTimers();
      const listen = modern(
        'subscriptions/listen',
        { notifications: { resourceSubscriptions: [uri] } },
        as('ann'),
      );
      const opening = send(url, era === '2025' ? { headers: session } : listen);
      await source$.has(1);
      await clock.tickAsync(60_000);
      expect(source$.count$.value).to.equal(1);
      revoked.add('ann');
      await clock.tickAsync(60_000);
      await (
        await opening
      ).ended;
      expect(source$.count$.value).to.equal(0);
    });

  it('gives a principal who lacks a scope a 403 that names the scopes, and still lists the definition', async () => {
    const scopes = ['orders:read', 'orders:write'];
    const app = appOf(
      action({ name: 'run', scopes, handler: () => 'ran' }),
      prompt({ name: 'run', scopes, handler: () => 'ran' }),
      resource({ name: 'r', scopes, source: NEVER }),
    );
    const { url } = await serve(app, { authenticate, resourceMetadata });
    const [ann, uri] = [as('ann:orders:read'), 'tesseron://test/r'];
    const session = await openSession(url, ann);
    for (const request of [
      modern('tools/call', { name: 'run' }, ann),
      modern('prompts/get', { name: 'run' }, ann),
      modern('resources/read', { uri }, ann),
      modern('subscriptions/listen', { notifications: { resourceSubscriptions: [uri] } }, ann),
      legacy(callOf('run'), session),
      legacy({ id: 1, method: 'resources/subscribe', params: { uri } }, session),
    ]) {
      const { status, headers, error } = await exchange(url, request);
      expect([status, error.code]).to.deep.equal([403, -32009]);
      expect(headers['www-authenticate']).to.match(
        /^Bearer error="insufficient_scope", scope="orders:read orders:write", resource_metadata=/,
      );
    }
    expect((await exchange(url, modern('tools/list', {}, ann))).result.tools[0].name).to.equal(
      'run',
    );
    const allowed = await exchange(
      url,
      modern('tools/call', { name: 'run' }, as(`ann:${scopes.join()}`)),
    );
    expect(textOf(allowed.result)).to.equal('ran');
  });

  it('may give a Promise or an Observable, and the handler gets the very principal', async () => {
    const principal = { id: 'ann', tenant: new Map() };
    for (const give of [async () => principal, () => of(principal)]) {
      const app = appWith((_, ctx) => ctx.principal === principal);
      const { url } = await serve(app, { authenticate: give });
      expect(await (await connect(MODERN, url)).text('run')).to.equal('true');
    }
  });

  it('lets nobody in when it fails, and tells onError under an id', async () => {
    for (const faulty of [boom, () => ({ id: 7 }), () => true]) {
      const app = appOf();
      const { url } = await serve(app, { authenticate: faulty });
      const { status, error } = await exchange(url, modern('tools/list'));
      expect([status, error.message.includes('boom')]).to.deep.equal([500, false]);
      expect(app.errors[0].message).to.include(error.message.split(' ').at(-1));
    }
  });

  it('may refuse by throwing Unauthorized', async () => {
    const refuse = () => Promise.reject(new TesseronError(-32009, 'No'));
    const { url } = await serve(appOf(), { authenticate: refuse });
    expect((await exchange(url, modern('tools/list'))).status).to.equal(401);
  });

  it('turns maskErrors on, for calls, prompts and reads', async () => {
    const app = appOf(
      action({ name: 'run', handler: boom }),
      action({ name: 'meant', handler: () => Promise.reject(new TesseronError(-32005, 'Meant')) }),
      prompt({ name: 'p', handler: boom }),
      resource({ name: 'r', read: boom }),
    );
    const agent = await connect(MODERN, (await serve(app, { authenticate })).url, { token: 'ann' });
    const shown = [
      await agent.failure('run'),
      (await failureOf(agent.client.getPrompt({ name: 'p' }))).message,
      (await failureOf(agent.read('tesseron://test/r'))).message,
    ];
    shown.forEach((text, index) => {
      expect(text).not.to.include('boom');
      expect(app.errors[index].message).to.include(/id is (\S+)\./.exec(text)[1]);
    });
    expect(await agent.failure('meant')).to.include('Meant');
  });

  it('leaves errors unmasked without it, or when told to', async () => {
    for (const options of [{}, { authenticate, maskErrors: false }]) {
      const { url } = await serve(appWith(boom), options);
      const { result } = await exchange(url, modern('tools/call', { name: 'run' }, as('ann')));
      expect(textOf(result)).to.include('boom');
    }
  });

  for (const kind of CLIENTS)
    it(`hides what allow refuses from ${kind}, even once another has listed it`, async () => {
      const allow = ({ scopes }: any) => scopes.includes('admin');
      const app = appOf(
        action({ name: 'purge', allow, handler: () => 1 }),
        prompt({ name: 'audit', allow, handler: () => 'x' }),
        resource({ name: 'keys', allow, read: () => 1 }),
        resource({ name: 'user', uri: 'users://{id}', allow, readFor: () => 1 }),
      );
      const { url } = await serve(app, { authenticate, limits: { resultChars: Infinity } });
      const seenBy = async (token) => {
        const agent = await connect(kind, url, { token });
        const { client } = agent;
        const uses = [
          agent.call('purge'),
          client.getPrompt({ name: 'audit' }),
          agent.read('tesseron://test/keys'),
          agent.read('users://1'),
        ].map((use) =>
          use.then(
            () => 'ok',
            ({ code }) => code,
          ),
        );
        return [
          (await agent.toolNames()).length,
          (await client.listPrompts()).prompts.length,
          (await client.listResources()).resources.length,
          (await client.listResourceTemplates()).resourceTemplates.length,
          ...(await Promise.all(uses)),
        ];
      };
      expect(await seenBy('ann:admin')).to.deep.equal([1, 1, 1, 1, 'ok', 'ok', 'ok', 'ok']);
      const notFound = kind === OLD ? -32002 : -32602;
      expect(await seenBy('bob')).to.deep.equal([0, 0, 0, 0, -32602, -32602, notFound, notFound]);
    });
});
