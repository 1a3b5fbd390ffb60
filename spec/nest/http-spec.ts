import { request as httpRequest } from 'node:http';
import { once } from 'node:events';
import {
  Body,
  Catch,
  Controller,
  Injectable,
  NotFoundException,
  Post,
  Req,
  Scope,
  UnauthorizedException,
  UseGuards,
  UseInterceptors,
} from '@nestjs/common';
import { APP_GUARD, BaseExceptionFilter, REQUEST } from '@nestjs/core';
import { expect } from 'chai';
import { BehaviorSubject, NEVER, noop, ReplaySubject, Subject, take } from 'rxjs';
import { resource } from 'tesseron-rx';
import { AgentAction, AgentPrompt, AgentResource } from 'tesseron-rx/nest';
import {
  as,
  authenticate,
  CLIENTS,
  connect,
  counted,
  exchange,
  modern,
  MODERN,
  POST_HEADERS,
  send,
  started,
} from '../mcp/support.js';
import { boom, failureOf, until } from '../support/apps.js';
import { afterTest } from '../support/cleanup.js';
import { classOf, parameter, PLATFORMS, requestOf, start } from './support.js';

const callOf = (name, input = {}, headers = {}) =>
  modern('tools/call', { name, arguments: input }, headers);
const tokenOf = (request) => request.headers.authorization.slice('Bearer '.length);
const adaOnly = { canActivate: (context) => tokenOf(requestOf(context)) === 'ada' };
const Echo = classOf({ echo: [AgentAction(), ({ text = '' }) => `${text.length} characters`] });

for (const [platform, Adapter] of Object.entries(PLATFORMS)) {
  const serve = (methods, http = {}, rest = {}) =>
    start(Adapter, { providers: [classOf(methods)], options: { http }, ...rest });
  const serveEcho = (http = {}, rest = {}) =>
    start(Adapter, { providers: [Echo], options: { http }, ...rest });

  describe(`the Nest route on ${platform}`, () => {
    for (const kind of CLIENTS) {
      it(`serves progress, questions, prompts and live resources to ${kind}`, async () => {
        const count$ = new BehaviorSubject(1);
        const { url } = await serve(
          {
            refund: [
              AgentAction(),
              async (_, ctx) => {
                ctx.progress({ percent: 50 });
                return `${ctx.principal.id}: ${await ctx.confirm('Sure?')}`;
              },
            ],
            review: [AgentPrompt(), ({ id }) => `Review ${id}`],
            count: [AgentResource({ uri: 'shop://count' }), () => count$],
          },
          { authenticate },
        );
        const agent = await connect(kind, url, { token: 'ada' });
        agent.onElicit = () => ({ action: 'accept', content: {} });
        const reports = [];
        const onprogress = ({ progress }) => reports.push(progress);
        expect(await agent.text('refund', {}, { onprogress })).to.equal('ada: true');
        expect(reports).to.include(50);
        const { messages } = await agent.client.getPrompt({
          name: 'review',
          arguments: { id: '7' },
        });
        expect(messages[0].content.text).to.equal('Review 7');
        await agent.subscribe('shop://count');
        count$.next(2);
        await agent.hears('resources/updated');
        expect((await agent.read('shop://count')).text).to.equal('2');
      });

      it(`lets a cancel by ${kind} unsubscribe the method`, async () => {
        const work$ = counted(NEVER);
        const passOn = UseInterceptors({ intercept: (_, next) => next.handle() });
        const { url } = await serve({
          plain: [AgentAction(), () => work$],
          intercepted: [AgentAction(), passOn, () => work$],
        });
        const agent = await connect(kind, url);
        for (const name of ['plain', 'intercepted']) {
          const cancel = new AbortController();
          agent.call(name, {}, { signal: cancel.signal }).catch(noop);
          await work$.has(1);
          cancel.abort();
          await work$.has(0);
        }
      });

      it(`gives guards the request of ${kind} itself, also after a wait in a queue`, async () => {
        const release$ = new Subject();
        const held$ = counted(release$.pipe(take(1)));
        const { url, app } = await serve(
          { run: [AgentAction({ concurrency: 'concat' }), UseGuards(adaOnly), () => held$] },
          { authenticate },
        );
        const [ada, bob] = await Promise.all(
          ['ada', 'bob'].map((token) => connect(kind, url, { token })),
        );
        const first = ada.text('run');
        await held$.has(1);
        const [queued, second] = [started(app), bob.failure('run', { user: { role: 'admin' } })];
        await queued;
        release$.next('done');
        expect(await first).to.equal('done');
        expect(await second).to.include('Forbidden resource');
      });
    }

    it('guards reads, watches, prompts and completions', async () => {
      const secret$ = counted(new BehaviorSubject('secret'));
      const complete = { id: () => ['secret'] };
      const { url } = await serve(
        {
          order: [AgentResource({ uri: 'order://{id}', complete }), () => secret$],
          review: [AgentPrompt({ complete }), () => 'secret'],
        },
        { authenticate },
        { setUp: (nest) => nest.useGlobalGuards(adaOnly) },
      );
      const argument = { name: 'id', value: '' };
      const asks = [
        (client) => client.readResource({ uri: 'order://1' }),
        (client) => client.getPrompt({ name: 'review' }),
        (client) => client.complete({ ref: { type: 'ref/prompt', name: 'review' }, argument }),
        (client) =>
          client.complete({ ref: { type: 'ref/resource', uri: 'order://{id}' }, argument }),
      ];
      const [ada, bob] = await Promise.all(
        ['ada', 'bob'].map((token) => connect(MODERN, url, { token })),
      );
      await bob.subscribe('order://1');
      for (const ask of asks) {
        expect(JSON.stringify(await ask(ada.client))).to.include('secret');
        expect((await failureOf(ask(bob.client))).message).to.include('Forbidden resource');
      }
      expect(secret$.count$.value).to.equal(0);
      await ada.subscribe('order://1');
      await secret$.has(1);
    });

    it("guards a watch with its own request, though another user's call sets it going", async () => {
      const tokens$ = new ReplaySubject();
      const guard = { canActivate: (context) => (tokens$.next(tokenOf(requestOf(context))), true) };
      const { url, app } = await serve(
        {
          order: [AgentResource({ uri: 'order://1' }), UseGuards(guard), () => NEVER],
          reveal: [AgentAction(), () => cover.unsubscribe()],
        },
        { authenticate },
      );
      const cover = app.register(resource({ name: 'order', uri: 'order://1', source: NEVER }));
      await (await connect(MODERN, url, { token: 'bob' })).subscribe('order://1');
      await exchange(url, callOf('reveal', {}, as('ada')));
      expect(await until(tokens$)).to.equal('bob');
    });

    it("hands on the platform's own request, after the application's middleware", async () => {
      const mark = (name) => (req, _, next) => ((req[name] = true), next());
      const Marking = classOf(
        { configure: [(consumer) => consumer.apply(mark('byModule')).forRoutes('*path')] },
        { on: [] },
      );
      let request;
      const { url } = await serve(
        { run: [AgentAction(), parameter(2, Req()), (_, __, given) => void (request = given)] },
        {},
        { imports: [{ module: Marking }], setUp: (nest) => nest.use(mark('byUse')) },
      );
      await exchange(`${url}?tenant=a`, callOf('run'));
      expect([request.query.tenant, request.ip]).to.deep.equal(['a', '127.0.0.1']);
      expect('raw' in request).to.equal(platform === 'Fastify');
      expect(request.raw ?? request).to.include({ byModule: true, byUse: true });
    });

    it('builds request-scoped providers and guards once for each request', async () => {
      const perRequest = { on: [Injectable({ scope: Scope.REQUEST })] };
      const Visit = classOf({}, { name: 'Visit', inject: { request: REQUEST }, ...perRequest });
      const LogIn = classOf(
        {
          canActivate: [
            function () {
              this.visit.user = tokenOf(this.visit.request);
              return this.visit.user !== 'eve';
            },
          ],
        },
        { inject: { visit: Visit }, ...perRequest },
      );
      const Orders = classOf(
        {
          whoAmI: [
            AgentAction(),
            function () {
              return `${this.visit.user} ${(this.calls = (this.calls ?? 0) + 1)}`;
            },
          ],
        },
        { inject: { visit: Visit } },
      );
      const { url } = await start(Adapter, {
        providers: [Visit, Orders, Echo, { provide: APP_GUARD, useClass: LogIn }],
        options: { http: { authenticate } },
      });
      const [ada, bob, eve] = await Promise.all(
        ['ada', 'bob', 'eve'].map((token) => connect(CLIENTS[1], url, { token })),
      );
      const answers = await Promise.all([ada, bob, ada].map((agent) => agent.text('whoAmI')));
      expect(answers).to.deep.equal(['ada 1', 'bob 1', 'ada 1']);
      expect(await eve.failure('echo')).to.include('Forbidden resource');
    });

    it('shows what a request-scoped constructor throws', async () => {
      class Tenant {
        constructor() {
          throw new UnauthorizedException('No tenant');
        }
      }
      Injectable({ scope: Scope.REQUEST })(Tenant);
      const Orders = classOf({ run: [AgentAction(), () => 1] }, { inject: { tenant: Tenant } });
      const { url } = await start(Adapter, { providers: [Tenant, Orders] });
      expect(await (await connect(MODERN, url)).failure('run')).to.include('No tenant');
    });

    it("masks with no authenticate too, and survives Nest's BaseExceptionFilter", async () => {
      class Everything extends BaseExceptionFilter {}
      Catch()(Everything);
      const { url, app, errors } = await serve(
        {
          gone: [AgentAction(), () => Promise.reject(new NotFoundException('No order 7'))],
          broken: [AgentAction(), () => boom()],
        },
        {},
        { setUp: (nest) => nest.useGlobalFilters(new Everything(nest.getHttpAdapter())) },
      );
      app.register(resource({ name: 'plain', uri: 'shop://plain', read: boom }));
      const agent = await connect(MODERN, url);
      expect(await agent.failure('gone')).to.match(/No order 7\n.*"statusCode":404/);
      expect(await agent.failure('broken')).to.match(/Internal error\. Its id is \w+\.$/);
      expect((await failureOf(agent.read('shop://plain'))).message).not.to.include('boom');
      expect(errors.map(({ cause }) => cause.message)).to.deep.equal(['boom', 'boom']);
    });

    describe('and bodies', () => {
      it("takes one past the parser's limit, which other routes keep", async () => {
        const Notes = classOf(
          { add: [Post('notes'), parameter(0, Body()), (body) => body] },
          { on: [Controller()] },
        );
        const { url, origin } = await serveEcho({}, { controllers: [Notes] });
        const text = 'x'.repeat(2_000_000);
        const agent = await connect(MODERN, url);
        expect(await agent.text('echo', { text })).to.equal('2000000 characters');
        const note = (body) => ({ method: 'POST', headers: POST_HEADERS, body });
        expect(await exchange(`${origin}/notes`, note('{"a":1}'))).to.include({ a: 1 });
        const tooLong = note(JSON.stringify({ text: text.slice(0, 1_100_000) }));
        expect((await send(`${origin}/notes`, tooLong)).status).to.equal(413);
      });

      it('refuses one past bodyBytes, whether it is announced or not', async () => {
        const { url } = await serveEcho({ limits: { bodyBytes: 1000 } });
        for (const length of [{ 'content-length': 1e9 }, { 'transfer-encoding': 'chunked' }]) {
          const upload = httpRequest(url, {
            method: 'POST',
            headers: { ...POST_HEADERS, ...length },
          });
          afterTest(() => upload.destroy());
          upload.on('error', noop).write(' '.repeat(2000));
          const [response] = await once(upload, 'response');
          expect(response.statusCode).to.equal(413);
          expect(String(await once(response, 'data'))).to.include('limits.bodyBytes is 1000');
        }
      });

      it("answers a malformed one in JSON-RPC's terms, and a stranger's with 401", async () => {
        const { url } = await serveEcho({ authenticate });
        const post = (body, headers) =>
          exchange(url, { method: 'POST', headers: { ...POST_HEADERS, ...headers }, body });
        for (const body of ['{"jsonrpc":', ''])
          expect(await post(body, as('ada'))).to.nested.include({
            status: 400,
            'error.code': -32700,
          });
        expect(await post('{"jsonrpc":', {})).to.include({ status: 401 });
        const form = { ...as('ada'), 'content-type': 'application/x-www-form-urlencoded' };
        expect(await post('a=1', form)).to.include({ status: 415 });
      });
    });

    describe('and paths', () => {
      const setUp = (nest) => nest.setGlobalPrefix('api');

      it('serves its own path whatever the global prefix, however it is typed', async () => {
        for (const [path, served] of [
          [undefined, '/mcp'],
          [' api/agents/ ', '/api/agents'],
          ['/api/agents', '/api/agents/'],
          ['/', '/'],
        ]) {
          const { origin } = await serveEcho({ path }, { setUp });
          expect(await exchange(origin + served, callOf('echo')), path).to.have.property('result');
        }
      });

      it('serves nothing unless http is set', async () => {
        const { url } = await serveEcho(false);
        expect(await exchange(url, callOf('echo'))).to.include({ status: 404 });
      });

      it('names its metadata in a 401, and serves it at the well-known paths', async () => {
        const resourceMetadata = {
          resource: 'https://shop.example/api/mcp',
          authorizationServers: ['https://login.example'],
        };
        const http = { path: '/api/mcp', authenticate, resourceMetadata };
        const { origin } = await serveEcho(http, { setUp });
        const { status, headers } = await exchange(`${origin}/api/mcp`, callOf('echo'));
        const [, named] = /resource_metadata="https:\/\/shop.example(.+)"/.exec(
          headers['www-authenticate'],
        );
        expect(status).to.equal(401);
        for (const path of [named, '/.well-known/oauth-protected-resource'])
          expect(await exchange(origin + path, {})).to.include({
            resource: resourceMetadata.resource,
          });
      });
    });

    describe('and strangers', () => {
      it('refuses a foreign Host and a foreign Origin', async () => {
        const { url } = await serveEcho();
        for (const headers of [{ host: 'shop.example' }, { origin: 'https://shop.example' }])
          expect(await exchange(url, callOf('echo', {}, headers))).to.include({ status: 403 });
      });

      it('refuses a peer that is not loopback, unless authenticate is set', async () => {
        const setUp = (nest) =>
          nest
            .getHttpServer()
            .on('connection', (socket) =>
              Object.defineProperty(socket, 'remoteAddress', { value: '192.0.2.1' }),
            );
        const statusWith = async (http) =>
          (await exchange((await serveEcho(http, { setUp })).url, callOf('echo', {}, as('ada'))))
            .status;
        expect([await statusWith({}), await statusWith({ authenticate })]).to.deep.equal([
          403, 200,
        ]);
      });

      for (const hasCors of [false, true])
        it(`gives allowedOrigins CORS, ${hasCors ? 'with' : 'without'} enableCors()`, async () => {
          const origin = 'https://app.example';
          const { url } = await serveEcho(
            { authenticate, allowedOrigins: [origin] },
            { setUp: (nest) => hasCors && nest.enableCors({ origin }) },
          );
          const preflight = await send(url, {
            method: 'OPTIONS',
            headers: {
              origin,
              'access-control-request-method': 'POST',
              'access-control-request-headers': 'authorization',
            },
          });
          expect(preflight.status).to.equal(204);
          expect(preflight.headers).to.include({
            'access-control-allow-origin': origin,
            'access-control-allow-headers': 'authorization',
          });
          const { headers } = await exchange(url, callOf('echo', {}, { origin, ...as('ada') }));
          expect(headers['access-control-allow-origin']).to.equal(origin);
          expect(headers['access-control-expose-headers']).to.include('Mcp-Session-Id');
        });

      it('keeps the headers that the application sets on every response', async () => {
        const setUp = (nest) =>
          nest.getHttpAdapter().setOnRequestHook((_, response, done) => {
            response.header('x-request-id', '7');
            done();
          });
        const { url } = await serveEcho({}, { setUp });
        expect((await exchange(url, callOf('echo'))).headers).to.include({ 'x-request-id': '7' });
      });
    });
  });
}
