import {
  Controller,
  HttpException,
  Injectable,
  Logger,
  Res,
  Scope,
  UseGuards,
} from '@nestjs/common';
import { APP_GUARD, ApplicationConfig } from '@nestjs/core';
import { expect } from 'chai';
import { BehaviorSubject, of } from 'rxjs';
import sinon from 'sinon';
import { action, ErrorCode } from 'tesseron-rx';
import {
  AgentAction,
  AgentPrompt,
  AgentResource,
  TESSERON_APP,
  TesseronModule,
} from 'tesseron-rx/nest';
import { testAgent } from 'tesseron-rx/testing';
import * as z from 'zod';
import { connect, MODERN } from '../mcp/support.js';
import { boom, failureOf } from '../support/apps.js';
import { afterTest } from '../support/cleanup.js';
import {
  classOf,
  filterOf,
  moduleOf,
  parameter,
  PLATFORMS,
  start,
  startMethod,
} from './support.js';

const startFailure = async (metadata) => (await failureOf(start(undefined, metadata))).message;
const Deny = classOf({ canActivate: [() => false] }, { name: 'Deny' });

describe('a decorated method', () => {
  it('gets the validated input, the context and its dependencies, under its own name', async () => {
    const Orders = classOf(
      {
        price: [
          AgentAction({ input: z.object({ count: z.number().default(2) }) }),
          function ({ count }, ctx) {
            return [count * this.cents, ctx.actionName];
          },
        ],
      },
      { inject: { cents: 'CENTS' } },
    );
    const { app } = await start(undefined, {
      providers: [Orders, { provide: 'CENTS', useValue: 50 }],
    });
    const agent = testAgent(app);
    expect(await agent.call('price', {})).to.deep.equal([100, 'price']);
    expect(await failureOf(agent.call('price', { count: 'x' }))).to.include({
      code: ErrorCode.InputValidation,
    });
  });

  it('takes a name, and may be offered in several ways', async () => {
    const { agent } = await startMethod([
      AgentAction({ name: 'greet' }),
      AgentResource({ name: 'greeting' }),
      AgentPrompt(),
      () => 'Hello',
    ]);
    expect([await agent.call('greet'), await agent.read('greeting')]).to.deep.equal([
      'Hello',
      'Hello',
    ]);
    expect(await agent.prompt('run')).to.deep.equal([{ role: 'user', content: 'Hello' }]);
  });

  it('may give a Promise, an Observable or a Promise of one, whose last value counts', async () => {
    for (const method of [async () => 2, () => of(1, 2), async () => of(1, 2)]) {
      const { agent } = await startMethod([AgentAction(), method]);
      expect(await agent.call('run')).to.equal(2);
    }
  });

  it('serves a template, with its reader', async () => {
    const { app } = await startMethod([
      AgentResource({ uri: 'orders://{id}' }),
      (reader) => reader,
    ]);
    const principal = { id: 'ada' };
    expect(await testAgent(app, { principal }).read('orders://7')).to.deep.equal({
      principal,
      params: { id: '7' },
    });
  });

  it('is a live resource if it gives an Observable, which a read lets go of', async () => {
    const count$ = new BehaviorSubject(1);
    const { agent } = await startMethod([AgentResource(), () => count$]);
    expect([await agent.read('run'), count$.observed]).to.deep.equal([1, false]);
    const values = [];
    await new Promise<void>((resolve) =>
      agent
        .watch('run')
        .subscribe((value) => (values.push(value) < 2 ? count$.next(2) : resolve())),
    );
    expect(values).to.deep.equal([1, 2]);
  });

  it('is found in other modules, controllers, base classes, values and factories', async () => {
    const offering = (name, settings = {}) =>
      classOf({ [name]: [AgentAction(), () => name] }, { name, ...settings });
    const [Shared, Value, Made] = [offering('shared'), offering('value'), offering('made')];
    class Derived extends offering('inherited') {}
    const Transient = offering('transient', { on: [Injectable({ scope: Scope.TRANSIENT })] });
    const { app } = await start(undefined, {
      imports: [moduleOf({ providers: [Shared] })],
      controllers: [offering('controller', { on: [Controller()] })],
      providers: [
        Shared,
        Derived,
        Transient,
        { provide: 'alias', useExisting: Shared },
        { provide: 'value', useValue: new Value() },
        { provide: 'made', useFactory: () => new Made() },
        { provide: 'bare', useValue: Object.create(null) },
      ],
    });
    for (const name of ['shared', 'inherited', 'transient', 'controller', 'value', 'made'])
      expect(await testAgent(app).call(name)).to.equal(name);
  });

  it('is withdrawn by an override, which has lost its guards too', async () => {
    class Derived extends classOf({ run: [AgentAction(), UseGuards(Deny), () => boom()] }) {
      run() {}
    }
    const { app } = await start(undefined, { providers: [Derived] });
    expect(await failureOf(testAgent(app).call('run'))).to.include({
      code: ErrorCode.ActionNotFound,
    });
  });
});

describe('TesseronModule', () => {
  it('lets any module inject the app', async () => {
    const Extras = classOf(
      {
        onModuleInit: [
          function () {
            this.app.register(action({ name: 'extra', handler: () => 'here' }));
          },
        ],
      },
      { inject: { app: TESSERON_APP } },
    );
    const { app } = await start(undefined, { imports: [moduleOf({ providers: [Extras] })] });
    expect(await testAgent(app).call('extra')).to.equal('here');
  });

  it('takes its options from other providers', async () => {
    const Config = moduleOf({
      providers: [{ provide: 'PATH', useValue: '/agents' }],
      exports: ['PATH'],
    });
    const tesseron = TesseronModule.forRootAsync({
      imports: [Config],
      inject: ['PATH'],
      useFactory: async (path) => ({ id: 'shop', name: 'Shop', http: { path } }),
    });
    const providers = [classOf({ ping: [AgentAction(), () => 'pong'] })];
    const root = moduleOf({ imports: [tesseron], providers });
    const { origin } = await start(PLATFORMS.Express, { root });
    expect(await (await connect(MODERN, `${origin}/agents`)).text('ping')).to.equal('pong');
  });

  it("logs a masked error through Nest's logger, with its id and its stack", async () => {
    const { agent } = await startMethod([AgentAction(), () => boom()], {
      options: { onError: undefined },
    });
    const logged = sinon.stub(Logger, 'error');
    afterTest(() => logged.restore());
    const [, id] = /id is (\w+)/.exec((await failureOf(agent.call('run'))).message);
    expect(logged.lastCall.args[0]).to.include(id);
    expect(logged.lastCall.args[1]).to.match(/^Error: boom\n/);
  });

  it('logs a masked error once, also beside a filter for other exceptions', async () => {
    for (const filters of [[], [filterOf(() => 'Filtered', HttpException)]]) {
      const { agent, errorLines } = await startMethod([AgentAction(), () => boom()], {
        options: { onError: undefined },
        setUp: (nest) => nest.get(ApplicationConfig).useGlobalFilters(...filters),
      });
      await failureOf(agent.call('run'));
      expect(errorLines.map(String)).to.have.lengthOf(1);
    }
  });

  it('warns of an unknown option', async () => {
    const { errors } = await start(undefined, { options: { htp: true, http: { paht: '/' } } });
    expect(errors.join()).to.match(/"htp".*"paht"/);
  });

  describe('refuses to start', () => {
    it('with an option that is not valid', async () => {
      for (const [options, cause] of [
        [{ id: 'My Shop' }, 'id must match'],
        [{ listen: 'false' }, 'listen must be true, false or an object'],
        [{ http: '/mcp' }, 'http must be true, false or an object'],
        [{ http: { path: '/:tenant/mcp' } }, 'not a plain path'],
        [{ http: { drainMs: -1 } }, 'drainMs'],
        [{ listen: { transport: 'pigeon' } }, 'transport must be'],
      ])
        expect(await startFailure({ options })).to.include(cause);
    });

    it('with a definition that is not valid, and names the method', async () => {
      const providers = [classOf({ orders$: [AgentAction(), () => boom()] })];
      expect(await startFailure({ providers })).to.match(/^Orders\.orders\$.*name must match/);
    });

    it('with two methods of one name', async () => {
      const providers = ['Orders', 'Users'].map((name) =>
        classOf({ list: [AgentAction(), () => name] }, { name }),
      );
      expect(await startFailure({ providers })).to.include(
        'Users.list: Orders.list is the action "list" already',
      );
    });

    it('with a parameter that a call has nothing for', async () => {
      const providers = [classOf({ run: [AgentAction(), parameter(2, Res()), () => 1] })];
      expect(await startFailure({ providers })).to.match(/Orders\.run.*parameter 3/);
    });

    it("where Nest would skip a guard of a factory's provider", async () => {
      const made = (type) => ({ provide: 'made', useFactory: () => new type() });
      const Guarded = classOf({ run: [AgentAction(), UseGuards(Deny), () => 1] });
      expect(await startFailure({ providers: [made(Guarded)] })).to.include('would skip Deny');
      const providers = [
        made(classOf({ run: [AgentAction(), () => 1] })),
        { provide: APP_GUARD, useClass: Deny, scope: Scope.REQUEST },
      ];
      expect(await startFailure({ providers })).to.include('would skip Deny');
    });
  });

  it('has decorators that refuse a field and a static method', () => {
    class Orders {}
    const decorate: any = AgentAction();
    expect(() => decorate(Orders.prototype, 'field')).to.throw(/field: only a method/);
    expect(() => decorate(Orders, 'make', { value: () => 1 })).to.throw(/make: only a method/);
  });
});
