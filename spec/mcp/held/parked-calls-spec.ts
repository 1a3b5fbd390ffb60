import { expect } from 'chai';
import { forkJoin, NEVER, race, timer } from 'rxjs';
import { action, prompt } from 'tesseron-rx';
import { appOf, appWith } from '../../support/apps.js';
import { counted, fakeTimers, modernParams, openStdio, settled, textOf } from '../support.js';

const YES = { action: 'accept', content: {} };

function open(app) {
  const { request } = openStdio(app);
  return (params = {}, method = 'tools/call') =>
    request(method, modernParams({ name: 'run', ...params }));
}

describe("a 2026 client's parked call", () => {
  it('comes back once, only to its own tool, and is never run again', async () => {
    let runs = 0;
    const handler = (_, ctx) => (runs++, ctx.confirm$('?'));
    const app = appOf(
      action({ name: 'run', handler }),
      action({ name: 'other', handler }),
      prompt({ name: 'run', handler }),
    );
    const call = open(app);
    const { requestState } = (await call()).result;
    const answer = { requestState, inputResponses: { q1: YES } };
    const refusals = [
      await call({ ...answer, name: 'other' }),
      await call(answer, 'prompts/get'),
      await call({ ...answer, requestState: `${requestState}0` }),
    ];
    expect(textOf((await call(answer)).result)).to.equal('true');
    for (const { error } of [...refusals, await call(answer)]) {
      expect(error.code).to.equal(-32602);
      expect(error.message).to.include('unknown, spent or expired');
    }
    expect(runs).to.equal(1);
  });

  it('says so when it reaches another replica, which does not run it', async () => {
    let runs = 0;
    const app = appWith((_, ctx) => (runs++, ctx.confirm$('?')));
    const { requestState } = (await open(app)()).result;
    const { error } = await open(app)({ requestState, inputResponses: { q1: YES } });
    expect([error.code, runs]).to.deep.equal([-32602, 1]);
    expect(error.message).to.include('another replica');
  });

  it('asks questions together, and again what was left unanswered', async () => {
    const call = open(appWith((_, ctx) => forkJoin([ctx.confirm$('a'), ctx.confirm$('b')])));
    const first = (await call()).result;
    const second = (await call({ requestState: first.requestState, inputResponses: { q1: YES } }))
      .result;
    expect([first, second].map(({ inputRequests }) => Object.keys(inputRequests))).to.deep.equal([
      ['q1', 'q2'],
      ['q2'],
    ]);
  });

  it('takes no answer to a question that the client has not been shown', async () => {
    const call = open(appWith((_, ctx) => ctx.confirm$('?')));
    expect((await call({ inputResponses: { q1: YES } })).result.inputRequests).to.have.keys('q1');
  });

  it('keeps the result of a call that ended while its question was out', async () => {
    const app = appWith((_, ctx) => race(ctx.confirm$('?'), timer(50)));
    const call = open(app);
    const [{ result }] = await Promise.all([call(), settled(app)]);
    expect(textOf((await call({ requestState: result.requestState })).result)).to.equal('0');
  });

  it('loses none of the logs with which it starts', async () => {
    const { request, received } = openStdio(
      appWith((_, { log }) =>
        Array(1100)
          .fill('x')
          .forEach((line) => log(line)),
      ),
    );
    const _meta = { 'io.modelcontextprotocol/logLevel': 'debug' };
    await request('tools/call', modernParams({ name: 'run', _meta }));
    expect(received.filter(({ method }) => method === 'notifications/message')).to.have.length(
      1100,
    );
  });

  it('expires after an hour, even if its action has no deadline', async () => {
    const source$ = counted(NEVER);
    const app = appWith((_, ctx) => race(source$, ctx.confirm$('?')), { timeoutMs: 2 ** 30 });
    const call = open(app);
    const clock = fakeTimers();
    const parked = call();
    await source$.has(1);
    await clock.tickAsync(10);
    const { requestState } = (await parked).result;
    await clock.tickAsync(3_600_000);
    expect(source$.count$.value).to.equal(0);
    expect((await call({ requestState })).error.message).to.include('expired');
  });

  it('is given up, oldest first, when a thousand newer ones wait', async () => {
    const call = open(appWith((_, ctx) => ctx.confirm$('?')));
    const oldest = await call();
    const [next] = await Promise.all(Array.from({ length: 1000 }, () => call()));
    const resume = ({ result: { requestState } }) =>
      call({ requestState, inputResponses: { q1: YES } });
    expect((await resume(oldest)).error.code).to.equal(-32602);
    expect(textOf((await resume(next)).result)).to.equal('true');
  });

  it('counts all of its request towards the 64 MB that such calls may hold', async () => {
    const call = open(appWith((_, ctx) => ctx.confirm$('?')));
    const { requestState } = (await call()).result;
    for (let calls = 0; calls < 9; calls++) await call({ stray: 'x'.repeat(8e6) });
    expect((await call({ requestState, inputResponses: { q1: YES } })).error.code).to.equal(-32602);
  });
});

describe('a requestState', () => {
  it('is bound to its arguments, in any order of their keys, and a wrong retry does not spend it', async () => {
    const refunded = [];
    const call = open(
      appWith(async ({ order }, ctx) => (await ctx.confirm('?')) && refunded.push(order)),
    );
    const { requestState } = (await call({ arguments: { order: 1, why: 'x' } })).result;
    const answer = { requestState, inputResponses: { q1: YES } };
    const { error } = await call({ ...answer, arguments: { order: 2, why: 'x' } });
    expect([error.code, refunded]).to.deep.equal([-32602, []]);
    await call({ ...answer, arguments: { why: 'x', order: 1 } });
    expect(refunded).to.deep.equal([1]);
  });
});
