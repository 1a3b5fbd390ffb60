import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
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
import { APP_FILTER, APP_GUARD, BaseExceptionFilter, REQUEST } from '@nestjs/core';
import { expect } from 'chai';
import {
  BehaviorSubject,
  firstValueFrom,
  NEVER,
  noop,
  ReplaySubject,
  Subject,
  switchMap,
  take,
  throwError,
} from 'rxjs';
import { resource } from 'tesseron-rx';
import { AgentAction, AgentPrompt, AgentResource } from 'tesseron-rx/nest';
import { testAgent } from 'tesseron-rx/testing';
import { WITH_TASKS } from '../mcp/replicas.js';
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
import { classOf, parameter, PLATFORMS, requestOf, start, requireThrottler } from './support.js';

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

    it('guards each call with its own request, behind a middleware that waits on a shared Subject', async () => {
      const gate$ = new Subject<void>();
      const waiting$ = counted(gate$.pipe(take(1)));
      const { url, app } = await serve(
        {
          secret: [AgentAction(), UseGuards(adaOnly), () => 'for Ada'],
          open: [AgentAction(), () => gate$.next()],
        },
        { authenticate },
      );
      app.use(({ action }, next) =>
        action.name === 'secret' ? waiting$.pipe(switchMap(next)) : next(),
      );
      const bobs = exchange(url, callOf('secret', {}, as('bob')));
      await waiting$.has(1);
      await exchange(url, callOf('open', {}, as('ada')));
      expect((await bobs).result.content[0].text).to.include('Forbidden');
    });

    it('runs the real throttler, which writes to the response', async () => {
      const { ThrottlerGuard, ThrottlerModule } = await requireThrottler();
      const { url } = await start(Adapter, {
        imports: [ThrottlerModule.forRoot([{ ttl: 60_000, limit: 2 }])],
        providers: [Echo, { provide: APP_GUARD, useClass: ThrottlerGuard }],
      });
      const texts = [];
      for (let n = 0; n < 3; n++)
        texts.push((await exchange(url, callOf('echo'))).result.content[0].text);
      expect(texts.slice(0, 2)).to.deep.equal(['0 characters', '0 characters']);
      expect(texts[2]).to.include('Too Many Requests');
    });

    it("gives 401 for authenticate's UnauthorizedException, and not found for a resource's NotFoundException", async () => {
      const refuse = (request) =>
        authenticate(request) ?? Promise.reject(new UnauthorizedException());
      const missing = () => Promise.reject(new NotFoundException());
      const { url, origin } = await serve(
        { order: [AgentResource({ uri: 'order://{id}' }), missing] },
        { authenticate: refuse, health: '/ready' },
      );
      const read = (headers) =>
        exchange(url, modern('resources/read', { uri: 'order://1' }, headers));
      expect((await read({})).status).to.equal(401);
      expect((await read(as('ada'))).error).to.deep.include({
        code: -32602,
        data: { uri: 'order://1' },
      });
      expect((await fetch(`${origin}/ready`)).status).to.equal(200);
    });

    it('runs the guards of a task once, before it is stored, and shows its title', async () => {
      let checks = 0;
      const guard = { canActivate: (context) => (checks++, adaOnly.canActivate(context)) };
      const { url } = await serve(
        {
          run: [
            AgentAction({ task: true, title: 'Run' }),
            UseGuards(guard),
            (_, ctx) => ctx.task.attempt,
          ],
        },
        { authenticate },
      );
      const refused = await exchange(
        url,
        modern('tools/call', { name: 'run', _meta: WITH_TASKS }, as('bob')),
      );
      expect(refused.result).to.include({ isError: true, resultType: 'complete' });
      expect((await exchange(url, callOf('run', {}, as('ada')))).result.content[0].text).to.equal(
        '1',
      );
      expect([
        checks,
        (await exchange(url, modern('tools/list', {}, as('ada')))).result.tools[0].title,
      ]).to.deep.equal([2, 'Run']);
    });

    it('logs a masked error once, from a call and from a watch', async () => {
      const Filter = classOf(
        { catch: [noop] },
        { on: [Catch(NotFoundException), Injectable({ scope: Scope.REQUEST })] },
      );
      const methods = {
        run: [AgentAction(), () => boom()],
        live: [AgentResource(), () => throwError(boom)],
      };
      const { url, errors, errorLines } = await start(Adapter, {
        providers: [classOf(methods), { provide: APP_FILTER, useClass: Filter }],
      });
      await exchange(url, callOf('run'));
      expect([errors.length, errorLines]).to.deep.equal([1, []]);
      const agent = await connect(MODERN, url);
      await agent.subscribe('tesseron://shop/live');
      while (errors.length < 2) await new Promise(setImmediate);
      expect([errors.length, errorLines]).to.deep.equal([2, []]);
    });

    it('keeps the turn of a cancelled async method until it has settled, behind an interceptor too', async () => {
      const [gate$, starts] = [new Subject<void>(), []];
      const interceptor = { intercept: (_, next) => next.handle() };
      const deposit = async ({ n }) => (starts.push(n), n === 1 && (await firstValueFrom(gate$)));
      const { app } = await serve({
        run: [AgentAction({ concurrency: 'concat' }), UseInterceptors(interceptor), deposit],
      });
      const agent = testAgent(app);
      const first = agent.call('run', { n: 1 });
      while (starts.length === 0) await new Promise(setImmediate);
      first.cancel();
      const second = agent.call('run', { n: 2 });
      await new Promise(setImmediate);
      expect(starts).to.deep.equal([1]);
      gate$.next();
      await second;
      expect(starts).to.deep.equal([1, 2]);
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
