import { expect } from 'chai';
import { firstValueFrom, interval, share, timer } from 'rxjs';
import { mcpClient } from 'tesseron-rx/client';
import { as, CLIENTS, connect, textOf } from '../mcp/support.js';
import { until } from '../support/apps.js';
import { afterTest, owned } from '../support/cleanup.js';
import { startRedis } from '../support/redis.js';
import { startNginx, startReplica } from './processes.js';

/** The same numbers from 0 to 1 in every run. */
function seeded(seed) {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

describe('three replicas on Redis, behind docs/nginx.conf in a round robin', () => {
  let redis, nginx, replicas, everyReplica;

  async function start(name, port?) {
    const replica = await startReplica(name, port, { REDIS_URL: redis.url });
    everyReplica.push(replica);
    while ((await fetch(new URL('/health', replica.url))).status !== 200);
    return replica;
  }

  beforeEach(async () => {
    [redis, everyReplica] = [await startRedis(), []];
    replicas = await Promise.all(['a', 'b', 'c'].map((name) => start(name)));
    nginx = await startNginx(replicas);
    afterTest(() =>
      Promise.all([
        ...replicas.map((replica) => replica.signal('SIGKILL')),
        nginx.stop(),
        redis.stop(),
      ]),
    );
  });

  /** Real clients of both eras that keep calling. `stop` gives each call's outcome, once all have one. */
  async function load(names) {
    const outcomes = [];
    let [isOn, tags] = [true, 0];
    const callers = await Promise.all(
      CLIENTS.map(async (kind) => {
        const agent = await connect(kind, nginx.url, { token: 'ann' });
        agent.onElicit = () => ({ action: 'accept', content: {} });
        return agent;
      }),
    );
    const call = (agent, ...args) => agent.call(...args, { timeout: 20_000 });
    async function outcomeOf(agent, name, tag) {
      let result = await call(agent, name, { tag });
      const { taskId } = result.structuredContent ?? {};
      // To wait for a task does no harm twice.
      while (taskId && result.structuredContent?.taskId)
        result = await call(agent, 'tesseron__await_task', { taskId }).catch(() => result);
      return { isOk: !result.isError, text: textOf(result) };
    }
    const loops = callers.flatMap((agent) =>
      names.map(async (name) => {
        while (isOn) {
          const tag = ++tags;
          outcomes.push({
            name,
            tag,
            ...(await outcomeOf(agent, name, tag).catch((error) => ({
              isOk: false,
              isLost: true,
              text: error.message,
            }))),
          });
          await firstValueFrom(timer(30));
        }
      }),
    );
    return {
      callers,
      /** Resolves once the load has had this many more successes. */
      async hasServed(count) {
        const before = outcomes.filter(({ isOk }) => isOk).length;
        await until(
          interval(20),
          () => outcomes.filter(({ isOk }) => isOk).length >= before + count,
        );
      },
      stop: () => ((isOn = false), Promise.all(loops).then(() => outcomes)),
    };
  }

  it('are restarted one by one under load, and no call, question, watch or task fails', async () => {
    const { hasServed, stop } = await load(['where', 'ask', 'count', 'once']);
    const watcher = mcpClient(nginx.url, { headers: as('ann') });
    afterTest(() => watcher.close());
    const ticks$ = watcher.watch$('replica://clock').pipe(share());
    owned(ticks$.subscribe());
    for (const [index, replica] of replicas.entries()) {
      await hasServed(60);
      expect(await replica.signal('SIGTERM')).to.eql([0, null]);
      replicas[index] = await start(replica.name, replica.port);
    }
    await Promise.all([hasServed(60), until(ticks$)]);
    const outcomes = await stop();
    expect(outcomes.filter(({ isOk }) => !isOk)).to.eql([]);
    expect([
      ...new Set(outcomes.filter(({ name }) => name === 'count').map(({ text }) => text)),
    ]).to.eql(['10']);
  }).timeout(180_000);

  it('are killed, and Redis is paused, at random: each call has one outcome, and no rule breaks', async () => {
    const random = seeded(7);
    const { hasServed, stop } = await load(['where', 'ask', 'pay', 'count', 'once']);
    for (const fault of ['kill', 'pause', 'kill', 'kill', 'pause']) {
      await hasServed(20 + Math.floor(60 * random()));
      const index = Math.floor(3 * random());
      if (fault === 'pause') {
        redis.freeze();
        await firstValueFrom(timer(1000 + 9000 * random()));
        redis.thaw();
      } else {
        await replicas[index].signal('SIGKILL');
        replicas[index] = await start(replicas[index].name, replicas[index].port);
      }
    }
    await hasServed(60);
    const outcomes = await stop();
    const events = everyReplica.flatMap((replica) => replica.events());

    const starts = events
      .filter(({ type, actionName }) => type === 'handling' && actionName !== 'count')
      .map(({ input }) => input.tag);
    expect(starts.length, 'handlers with no checkpoint that started twice').to.equal(
      new Set(starts).size,
    );

    const leftAt = new Map(
      events.filter(({ type }) => type === 'left turn').map(({ id, at }) => [id, at]),
    );
    const turns = events
      .filter(({ type }) => type === 'took turn')
      .sort((left, right) => left.at - right.at);
    expect(turns.length).to.be.above(10);
    // A handler that was killed never left its turn.
    expect(
      turns.slice(1).filter(({ at }, index) => at < leftAt.get(turns[index].id)),
      'turns that overlap',
    ).to.eql([]);

    const counts = outcomes.filter(({ name, isLost }) => name === 'count' && !isLost);
    expect([...new Set(counts.map(({ text }) => text))], 'tasks with a checkpoint').to.eql(['10']);
  }).timeout(300_000);
});
