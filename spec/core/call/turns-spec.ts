import { expect } from 'chai';
import { firstValueFrom, Subject } from 'rxjs';
import { ErrorCode } from 'tesseron-rx';
import { testAgent } from 'tesseron-rx/testing';
import { appWith, failureOf } from '../../support/apps.js';
import { fakeClock } from '../../support/cleanup.js';

const STILL_RUNNING = 'an earlier call has ended, but its async handler is still running';

/** Each deposit reads the balance, waits for `stored$`, and then writes. */
function bank(concurrency, { kind = 'function', ...settings }: any = {}) {
  const stored$ = new Subject<void>();
  const account = { balance: 0 };
  async function deposit({ waits }) {
    const before = account.balance;
    if (waits) await firstValueFrom(stored$);
    return (account.balance = before + 10);
  }
  const handler = {
    function: deposit,
    async *generator(input) {
      yield await deposit(input);
    },
  }[kind];
  const agent = testAgent(appWith(handler, { concurrency, ...settings }));
  const cancelled = agent.call('run', { waits: true });
  cancelled.cancel();
  return { agent, account, store: () => stored$.next() };
}

describe('a cancelled async handler', () => {
  for (const [what, settings] of Object.entries({
    'an async function': {},
    'an async generator': { kind: 'generator' },
    'one behind middleware': { use: [(_, next) => next()] },
  }))
    it(`keeps its turn under concat until it has settled: ${what}`, async () => {
      const { agent, account, store } = bank('concat', settings);
      const next = agent.call('run');
      store();
      expect([await next, account.balance]).to.deep.equal([20, 20]);
    });

  it('keeps an exhaust action busy, which says why', async () => {
    const { agent, store } = bank('exhaust');
    expect((await failureOf(agent.call('run'))).message).to.equal(`run is busy: ${STILL_RUNNING}`);
    store();
    await new Promise(setImmediate);
    expect(await agent.call('run')).to.equal(20);
  });

  it('is named by a call that times out behind it', async () => {
    const clock = fakeClock();
    const waiting = failureOf(bank('concat').agent.call('run'));
    clock.tick(60_000);
    expect(await waiting).to.include({
      code: ErrorCode.Timeout,
      message: `run timed out after 60000 ms: ${STILL_RUNNING}`,
    });
  });

  it('does not hold up the call that replaces it under switch', async () => {
    expect(await bank('switch').agent.call('run')).to.equal(10);
  });
});
