import {
  BadRequestException,
  Body,
  ConflictException,
  createParamDecorator,
  Headers,
  HttpException,
  InternalServerErrorException,
  NotFoundException,
  ParseIntPipe,
  Req,
  SetMetadata,
  UseFilters,
  UseGuards,
  UseInterceptors,
  UsePipes,
} from '@nestjs/common';
import { APP_FILTER, APP_GUARD, APP_INTERCEPTOR, APP_PIPE, Reflector } from '@nestjs/core';
import { expect } from 'chai';
import { map, NEVER, of, retry, Subject, switchMap, take, tap, throwError } from 'rxjs';
import { action, ErrorCode, TesseronError } from 'tesseron-rx';
import { AgentAction, AgentPrompt, AgentResource } from 'tesseron-rx/nest';
import { testAgent } from 'tesseron-rx/testing';
import * as z from 'zod';
import { counted } from '../mcp/support.js';
import { boom, failureOf } from '../support/apps.js';
import { classOf, filterOf, parameter, requestOf, start, startMethod } from './support.js';

const MASKED = /^Internal error\. Its id is (\w+)\.$/;
const passOn = { intercept: (_, next) => next.handle() };

async function failureWith(thrown, ...decorators) {
  const { agent } = await startMethod([
    AgentAction(),
    ...decorators,
    () => throwError(() => thrown),
  ]);
  const { code, message, data } = await failureOf(agent.call('run'));
  return { code, message, data };
}

describe("Nest's enhancers", () => {
  it("run in Nest's order: global ones, the class's and the method's", async () => {
    const steps = [];
    const enhancer = (level) =>
      classOf({
        canActivate: [() => !!steps.push(`${level} guard`)],
        intercept: [(_, next) => (steps.push(`${level} interceptor`), next.handle())],
        transform: [(value) => (steps.push(`${level} pipe`), value)],
      });
    const uses = (type) => [UseGuards(type), UseInterceptors(type), UsePipes(type)];
    const Orders = classOf(
      { run: [AgentAction(), ...uses(enhancer('method')), () => steps.push('method')] },
      { on: uses(enhancer('class')) },
    );
    const globals = [APP_GUARD, APP_INTERCEPTOR, APP_PIPE].map((provide) => ({
      provide,
      useClass: enhancer('global'),
    }));
    const { app } = await start(undefined, { providers: [Orders, ...globals] });
    await testAgent(app).call('run');
    expect(steps).to.deep.equal([
      ...['guard', 'interceptor', 'pipe'].flatMap((kind) =>
        ['global', 'class', 'method'].map((level) => `${level} ${kind}`),
      ),
      'method',
    ]);
  });

  it('see the type, the arguments, the class and the method itself', async () => {
    let context;
    const guard = { canActivate: (given) => !!(context = given) };
    const { agent, Orders } = await startMethod([
      AgentAction({ input: z.object({ id: z.coerce.number() }) }),
      UseGuards(guard),
      SetMetadata('roles', ['admin']),
      () => 1,
    ]);
    await agent.call('run', { id: '7' });
    const [request, response, input, ctx, ...rest] = context.getArgs();
    expect([
      context.getType(),
      request,
      response.headersSent,
      input,
      ctx.actionName,
      rest,
    ]).to.deep.equal(['tesseron', { headers: {} }, false, { id: 7 }, 'run', []]);
    expect(context.getClass()).to.equal(Orders);
    expect(context.getHandler()).to.equal(Orders.prototype.run);
    expect(new Reflector().get('roles', context.getHandler())).to.deep.equal(['admin']);
  });

  it('never take the input for the request, in any kind of method', async () => {
    const adminsOnly = { canActivate: (context) => requestOf(context).user?.role === 'admin' };
    const { agent } = await startMethod([
      AgentAction(),
      AgentPrompt(),
      AgentResource(),
      UseGuards(adminsOnly),
      () => 'secret',
    ]);
    const input = { user: { role: 'admin' } };
    for (const ask of ['call', 'prompt', 'read'])
      expect(await failureOf(agent[ask]('run', input)), ask).to.include({
        code: ErrorCode.Unauthorized,
        message: 'Forbidden resource',
      });
  });

  it('get a new request for each call', async () => {
    const counter = { canActivate: (context) => !!(requestOf(context).headers.count ??= 1) };
    const { agent } = await startMethod([
      AgentAction(),
      UseGuards(counter),
      parameter(2, Req()),
      (_, __, request) => request.headers.count++,
    ]);
    expect([await agent.call('run'), await agent.call('run')]).to.deep.equal([1, 1]);
  });

  it('pipe the validated input as the body, and nothing else', async () => {
    const piped = [];
    const transform = (value, { type }) => (piped.push([type, value]), { id: value.id + 1 });
    const { agent } = await startMethod([
      AgentAction({ input: z.object({ id: z.coerce.number() }) }),
      UsePipes({ transform }),
      (input, ctx) => [input, ctx.actionName],
    ]);
    expect(await agent.call('run', { id: '7' })).to.deep.equal([{ id: 8 }, 'run']);
    expect(piped).to.deep.equal([['body', { id: 7 }]]);
  });

  it('fill decorated parameters, which the input then cannot reach', async () => {
    const CurrentUser = createParamDecorator((_, context) => requestOf(context).user);
    const logIn = (request) => Object.assign(request, { user: 'ada', headers: { tenant: 'a' } });
    const { agent } = await startMethod([
      AgentAction(),
      UseGuards({ canActivate: (context) => !!logIn(requestOf(context)) }),
      parameter(0, CurrentUser()),
      parameter(2, Body('id', ParseIntPipe)),
      parameter(3, Headers('Tenant')),
      (user, ctx, id, tenant) => [user, ctx.actionName, id, tenant],
    ]);
    expect(await agent.call('run', { id: '7' })).to.deep.equal(['ada', 'run', 7, 'a']);
  });

  it("let an interceptor change and retry a method's output", async () => {
    let attempts = 0;
    const intercept = (_, next) =>
      next.handle().pipe(
        retry(1),
        map((data) => ({ data })),
      );
    const { agent } = await startMethod([
      AgentAction(),
      UseInterceptors({ intercept }),
      (_, ctx) => (attempts++ ? ctx.actionName : boom()),
    ]);
    expect(await agent.call('run')).to.deep.equal({ data: 'run' });
  });

  for (const decorators of [[], [UseInterceptors(passOn)]]) {
    describe(decorators.length ? 'with an interceptor' : 'with no interceptor', () => {
      it('run an async generator to its end', async () => {
        const { agent } = await startMethod([
          AgentAction(),
          ...decorators,
          async function* () {
            yield* [1, 2];
          },
        ]);
        expect(await agent.call('run')).to.equal(2);
      });

      it("let a cancel and a timeout unsubscribe the method's Observable", async () => {
        const work$ = counted(NEVER);
        const { agent } = await startMethod([
          AgentAction(),
          AgentAction({ name: 'brief', timeoutMs: 50 }),
          ...decorators,
          async () => work$,
        ]);
        const call = agent.call('run');
        await work$.has(1);
        call.cancel();
        await failureOf(call);
        await work$.has(0);
        expect(await failureOf(agent.call('brief'))).to.include({ code: ErrorCode.Timeout });
        expect(work$.count$.value).to.equal(0);
      });

      it('never run the method of a call that was cancelled while a guard waited', async () => {
        const verdicts$ = new Subject();
        const verdict$ = counted(verdicts$.pipe(take(1)));
        const canActivate = () => verdict$;
        const ran = [];
        const { agent } = await startMethod([
          AgentAction(),
          UseGuards({ canActivate }),
          ...decorators,
          ({ id }) => ran.push(id),
        ]);
        const cancelled = agent.call('run', { id: 1 });
        const kept = agent.call('run', { id: 2 });
        await verdict$.has(2);
        cancelled.cancel();
        await failureOf(cancelled);
        verdicts$.next(true);
        await kept;
        expect(ran).to.deep.equal([2]);
      });
    });
  }

  it("let a cancel unsubscribe an interceptor's own work", async () => {
    const audit$ = counted(NEVER);
    const intercept = (_, next) => next.handle().pipe(switchMap(() => audit$));
    const { agent } = await startMethod([AgentAction(), UseInterceptors({ intercept }), () => 1]);
    const call = agent.call('run');
    await audit$.has(1);
    call.cancel();
    await failureOf(call);
    await audit$.has(0);
  });
});

describe("a method's error", () => {
  it('shows the message and details of an HttpException', async () => {
    expect(await failureWith(new NotFoundException('No order 7'))).to.deep.equal({
      code: ErrorCode.HandlerError,
      message: 'No order 7',
      data: { message: 'No order 7', error: 'Not Found', statusCode: 404 },
    });
    expect(await failureWith(new BadRequestException(['id is missing']))).to.deep.nested.include({
      code: ErrorCode.InputValidation,
      'data.message': ['id is missing'],
    });
    expect(await failureWith(new HttpException('Slow down', 429))).to.deep.include({
      message: 'Slow down',
      data: { statusCode: 429 },
    });
  });

  it('hides an error that an HttpException wraps', async () => {
    const secret = Object.assign(new Error('password=1'), { query: 'SELECT' });
    expect(await failureWith(new InternalServerErrorException(secret))).to.deep.include({
      message: 'Internal Server Error',
      data: { statusCode: 500 },
    });
  });

  it('is a TesseronError as it is, whatever filters there are', async () => {
    const filter = UseFilters(filterOf(() => 'Filtered'));
    expect(await failureWith(new TesseronError(-1, 'Sold out', { sku: 1 }), filter)).to.deep.equal({
      code: -1,
      message: 'Sold out',
      data: { sku: 1 },
    });
  });

  it('is otherwise masked, and goes to onError once, with the id', async () => {
    const { agent, errors } = await startMethod([
      AgentAction(),
      AgentPrompt(),
      AgentResource(),
      () => boom(),
    ]);
    for (const ask of ['call', 'prompt', 'read']) {
      const [, id] = MASKED.exec((await failureOf(agent[ask]('run'))).message);
      expect(errors.splice(0).map(String)).to.deep.equal([`Error: Error ${id} in run: boom`]);
    }
  });

  it('is shown if maskErrors is off', async () => {
    const options = { http: { maskErrors: false } };
    const { agent } = await startMethod([AgentAction(), () => boom()], { options });
    expect(await failureOf(agent.call('run'))).to.include({ message: 'boom' });
  });

  it("reaches the action's middleware as it was thrown", async () => {
    const [thrown, seen] = [new ConflictException(), []];
    const use = [(_, next) => next().pipe(tap({ error: (error) => seen.push(error) }))];
    const { agent } = await startMethod([AgentAction({ use }), () => Promise.reject(thrown)]);
    await failureOf(agent.call('run'));
    expect(seen).to.have.members([thrown]);
  });

  it('is treated alike in an action that was registered by hand', async () => {
    const { app } = await start(undefined);
    app.register(
      action({ name: 'gone', handler: () => Promise.reject(new NotFoundException('Gone')) }),
      action({ name: 'broken', handler: boom }),
    );
    expect((await failureOf(testAgent(app).call('gone'))).message).to.equal('Gone');
    expect((await failureOf(testAgent(app).call('broken'))).message).to.match(MASKED);
  });
});

describe('an exception filter', () => {
  const filtered = (handle, thrown: any = new Error('secret')) =>
    failureWith(thrown, UseFilters(filterOf(handle)));

  it('makes the error with what it returns', async () => {
    const body = { message: 'Try later', retryMs: 5 };
    for (const returned of [
      'Try later',
      new Error('Try later'),
      new ConflictException('Try later'),
      new TesseronError(-1, 'Try later'),
      Promise.resolve(body),
      of(body),
    ])
      expect(await filtered(() => returned)).to.include({ message: 'Try later' });
    expect(await filtered(() => ({ retryMs: 5 }))).to.deep.equal({
      code: ErrorCode.HandlerError,
      message: 'The call failed',
      data: { retryMs: 5 },
    });
  });

  it('makes the error with what it throws', async () => {
    const conflict = new ConflictException('Taken');
    expect(await filtered(() => Promise.reject(conflict))).to.include({ message: 'Taken' });
    expect(await filtered(() => throwError(() => conflict))).to.include({ message: 'Taken' });
    expect((await filtered(() => boom(), conflict)).message).to.match(MASKED);
  });

  it('leaves the exception if it returns that, or nothing, or wants a response', async () => {
    for (const handle of [
      (exception) => exception,
      () => undefined,
      async () => undefined,
      (_, host) => host.switchToHttp().getResponse().status(500).json({}),
      async (_, host) => host.switchToHttp().getResponse().code(500),
    ]) {
      expect((await filtered(handle)).message).to.match(MASKED);
      expect(await filtered(handle, new NotFoundException('Gone'))).to.include({ message: 'Gone' });
    }
  });

  it("is picked by type, also if global, and hears a guard's refusal", async () => {
    const describe = (exception, host) => `${host.getType()} ${host.getArgs()[2].id}: ${exception}`;
    const Orders = classOf({
      guarded: [AgentAction(), UseGuards({ canActivate: () => false }), () => 1],
      broken: [AgentAction(), () => boom()],
    });
    const filter = { provide: APP_FILTER, useValue: filterOf(describe, HttpException) };
    const agent = testAgent((await start(undefined, { providers: [Orders, filter] })).app);
    expect((await failureOf(agent.call('guarded', { id: 7 }))).message).to.equal(
      'tesseron 7: ForbiddenException: Forbidden resource',
    );
    expect((await failureOf(agent.call('broken'))).message).to.match(MASKED);
  });
});
