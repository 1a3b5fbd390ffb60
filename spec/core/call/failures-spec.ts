import { expect } from 'chai';
import { firstValueFrom, retry } from 'rxjs';
import { resource, TesseronError } from 'tesseron-rx';
import { testAgent } from 'tesseron-rx/testing';
import { localHandle } from '../../../lib/core/app/app.js';
import { toOutput } from '../../../lib/core/call/events.js';
import { appOf, appWith, failureOf } from '../../support/apps.js';

const throwing = (thrown) => () => {
  throw thrown;
};
const failure = (app) => failureOf(testAgent(app).call('run'));

describe('what a handler throws', () => {
  for (const thrown of [new TypeError('a'), new ReferenceError('a'), new RangeError('a')]) {
    it(`reaches onError once if it is a ${thrown.name}, and the agent with no stack`, async () => {
      const app = appWith(throwing(thrown), { use: [(_, next) => next().pipe(retry(2))] });
      expect(await failure(app)).to.include({ code: -32005, message: 'a', data: undefined });
      expect(app.errors).to.have.ordered.members([thrown]);
    });
  }

  it('stays quiet if it is deliberate', async () => {
    for (const thrown of [new Error('No stock'), new TesseronError(1, 'No'), 'no', null]) {
      const app = appWith(throwing(thrown));
      await failure(app);
      expect(app.errors).to.be.empty;
    }
  });

  for (const [thrown, message] of [
    [{ status: 422, error: { message: 'Name taken' } }, 'Name taken (status 422)'],
    [{ message: 'Http failure', error: { message: 'Name taken' } }, 'Http failure: Name taken'],
    [{ error: 'Name taken' }, 'Name taken'],
    [{ code: 'E1' }, '{"code":"E1"}'],
    [{ code: 11000, stack: 'at x', headers: { authorization: 'secret' } }, '{"code":11000}'],
    [
      {
        code: 'E2',
        get self() {
          return this;
        },
      },
      '{"code":"E2"}',
    ],
    [{ code: 'E3', id: 1n }, '{"code":"E3","id":"1"}'],
    [new Response(null, { status: 404, statusText: 'Not Found' }), 'Not Found (status 404)'],
    [new AggregateError([new Error('No IPv6'), new Error('No IPv4')]), 'No IPv6; No IPv4'],
    [
      { message: 'Http failure', status: 422, error: { name: ['taken'] } },
      'Http failure: {"name":["taken"]}',
    ],
    [[new Error('First')], '["First"]'],
    [Object.assign(new Error('Duplicate key'), { code: 11000 }), 'Duplicate key'],
  ]) {
    it(`shows its cause as -32005: ${message}`, async () => {
      expect(await failure(appWith(throwing(thrown)))).to.include({ code: -32005, message });
    });
  }

  it("is the cause of a test agent's rejection, each call its own", async () => {
    const thrown = [new Error('a'), new TesseronError(1, 'b')];
    const app = appWith(async ({ n }) => Promise.reject(thrown[n]));
    app.register(resource({ name: 'state', read: throwing(thrown[0]) }));
    const agent = testAgent(app);
    const calls = [agent.call('run', { n: 0 }), agent.call('run', { n: 1 }), agent.read('state')];
    const causes = (await Promise.all(calls.map(failureOf))).map(({ cause }) => cause);
    expect(causes).to.have.ordered.members([...thrown, thrown[0]]);
  });
});

describe('masking', () => {
  const caller: any = { agent: { id: 'a', name: 'A' }, capabilities: {} };
  const masked = (app) => localHandle(app, { maskErrors: true });
  const call = (app) => firstValueFrom(masked(app).call$({ name: 'run' }, caller).pipe(toOutput()));

  it('shows only an id, which onError hears once with the cause', async () => {
    const thrown = new TypeError('password=1');
    for (const [app, ask] of [
      [appWith(throwing(thrown)), call],
      [
        appOf(resource({ name: 'r', read: throwing(thrown) })),
        (app) => firstValueFrom(masked(app).read$('r')),
      ],
    ] as any) {
      const [, id] = /^Internal error. Its id is (\w+).$/.exec((await failureOf(ask(app))).message);
      expect(app.errors).to.have.length(1);
      expect(app.errors[0].message).to.include(id);
      expect(app.errors[0].cause).to.equal(thrown);
    }
  });

  it("covers what an output's getter or toJSON throws", async () => {
    const get = throwing(new Error('password=1'));
    const lazy = Object.defineProperty({}, 'owner', { enumerable: true, get });
    for (const handler of [
      () => lazy,
      () => ({ toJSON: get }),
      throwing(new TesseronError(1, '', lazy)),
    ]) {
      const app = appWith(handler);
      expect((await failureOf(call(app))).message).to.match(/^Internal error/);
      expect(app.errors[0].message).to.include('threw: password=1');
    }
  });

  it('lets a TesseronError through', async () => {
    const app = appWith(throwing(new TesseronError(1, 'Out of stock')));
    expect([(await failureOf(call(app))).message, app.errors]).to.deep.equal(['Out of stock', []]);
  });
});
