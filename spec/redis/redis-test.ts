import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { expect } from 'chai';
import { concat, lastValueFrom, NEVER, noop, ReplaySubject, takeWhile, toArray } from 'rxjs';
import { action, createApp, resource } from 'tesseron-rx';
import { redisBackplane } from 'tesseron-rx/redis';
import * as z from 'zod';
import { describeReplicas } from '../mcp/replicas-suite.js';
import { answering, startReplica, startReplicas, taskWhen, WITH_TASKS } from '../mcp/replicas.js';
import {
  as,
  callOf,
  counted,
  exchange,
  initializeParams,
  legacy,
  modern,
  openSession,
  send,
  serve,
  textOf,
} from '../mcp/support.js';
import { failureOf, until } from '../support/apps.js';
import { afterTest } from '../support/cleanup.js';
import { startRedis } from '../support/redis.js';

const STORED = JSON.parse(readFileSync('spec/redis/records-v1.json', 'utf8'));

const running =
  (handler, settings = {}) =>
  (name) => [
    action({ name: 'run', handler: (input, ctx) => handler(input, ctx, name), ...settings }),
  ];
const startTask = async (replica) =>
  (await replica.call('run', { _meta: WITH_TASKS })).result.taskId;

describe('with one Redis', () => {
  let redis;
  let prefixes = 0;
  before(async () => (redis = await startRedis()));
  after(() => redis.stop());
  const newBackplane = (prefix = `p${++prefixes}`) => redisBackplane(redis.url, { prefix });

  describeReplicas('Redis', newBackplane);

  it('keeps two prefixes apart, and ids that look like keys or patterns', async () => {
    const [one, other] = await Promise.all(
      ['x', 'x:{test}'].map((prefix) =>
        startReplica(
          'a',
          newBackplane(prefix),
          running(() => 1, { task: true }),
        ),
      ),
    );
    const [session, taskId] = [await openSession(one.url, as('ann')), await startTask(one)];
    expect((await exchange(other.url, legacy({ id: 1, method: 'ping' }, session))).status).to.equal(
      404,
    );
    expect((await other.task('get', taskId)).error.code).to.equal(-32602);
    for (const id of ['*', 'meta', 'events', '"],["ann', `${taskId}\u0000`])
      expect(
        textOf((await one.call('tesseron__await_task', { arguments: { taskId: id } })).result),
      ).to.include('No task has that id');
  });

  it('gives every key an expiry', async () => {
    const work$ = counted(NEVER);
    const offersOf = () => [
      action({ name: 'run', task: true, handler: () => 1 }),
      action({ name: 'long', handler: () => 'x'.repeat(200) }),
      action({ name: 'hold', concurrency: 'concat', handler: () => work$ }),
    ];
    const limits = { resultChars: 100, callsPerMinute: 100, sessionIdleMs: Infinity };
    const a = await startReplica('a', newBackplane('kept'), offersOf, { limits });
    await Promise.all([openSession(a.url, as('ann')), a.call('run'), a.call('long')]);
    a.call('hold').catch(noop);
    await work$.has(1);
    const client = redis.client();
    const lasting = async () => {
      const keys = await client.keys('*kept:*');
      expect(keys.length).to.be.above(5);
      return (
        await Promise.all(keys.map(async (key) => ((await client.pttl(key)) === -1 ? key : [])))
      ).flat();
    };
    // BullMQ's own keys get theirs just after they are written.
    while ((await lasting()).length > 0);
  });

  it("takes the settings of the user's client, which it never closes, and closes its own connections", async () => {
    const client = redis.client({ keyPrefix: 'own:', connectionName: 'mine' });
    const connections = async () =>
      (await client.client('LIST')).match(/name=mine|name=own:/g).length;
    const a = await startReplica(
      'a',
      redisBackplane(client),
      running(() => 'ran', { task: true }),
    );
    expect(textOf((await a.call('run')).result)).to.equal('ran');
    expect(await redis.client().keys('own:tesseron:{test}:task:*')).to.have.length(1);
    await a.stop();
    while ((await connections()) > 1);
  });

  it('makes no trip for a plain 2026 call, and one for a 2025 call', async () => {
    const a = await startReplica(
      'a',
      newBackplane('trips'),
      running(() => 1),
    );
    const session = await openSession(a.url, as('ann'));
    const client = redis.client();
    const monitor = await client.monitor();
    afterTest(() => monitor.disconnect());
    const commands$ = new ReplaySubject<string[]>();
    monitor.on('monitor', (_, command) => commands$.next(command));
    await a.call('run');
    await client.echo('between');
    await exchange(a.url, legacy(callOf('run'), session));
    await client.echo('end');
    const seen = await lastValueFrom(
      commands$.pipe(
        takeWhile(([, text]) => text !== 'end'),
        toArray(),
      ),
    );
    const ours = seen.filter(
      ([name, key = '']) => name === 'echo' || (key.startsWith('trips:') && !key.includes('queue')),
    );
    // The two travel together, in one pipeline.
    expect(ours.map(([name]) => name)).to.deep.equal(['echo', 'hmget', 'pexpire']);
  });

  it('cancels a run that has lost its lock, which can save nothing over its successor', async () => {
    const runs$ = new ReplaySubject<any>();
    const handler = (_, ctx) => (
      runs$.next(ctx),
      ctx.task.attempt === 1 ? NEVER : ctx.task.save$('second')
    );
    const a = await startReplica(
      'a',
      newBackplane('fence'),
      running(handler, { task: { checkpoint: z.string() } }),
    );
    const taskId = await startTask(a);
    const first: any = await until(runs$);
    const client = redis.client();
    await client.del(...(await client.keys('fence:*:lock')));
    expect((await failureOf(first.task.save('first'))).code).to.equal(-32010);
    expect(await until(first.cancellation$)).to.equal('closed');
    expect(textOf((await taskWhen(a, taskId, 'completed')).result)).to.equal('second');
  });

  it('cancels a call whose turn another has taken', async () => {
    const work$ = counted(NEVER);
    const a = await startReplica(
      'a',
      newBackplane('turn'),
      running(() => work$, { concurrency: 'exhaust' }),
    );
    const call = a.call('run');
    await work$.has(1);
    const client = redis.client();
    await client.set((await client.keys('mutex:turn:*'))[0], 'another', 'PX', 60_000);
    expect(textOf((await call).result)).to.include('lost its turn');
  });

  it('starts a task with a checkpoint again if it has lost its turn', async () => {
    const work$ = counted(NEVER);
    const handler = (_, { task }) => (task.saved ? 'again' : concat(task.save$(true), work$));
    const a = await startReplica(
      'a',
      newBackplane('again'),
      running(handler, { concurrency: 'concat', task: { checkpoint: z.boolean() } }),
    );
    const taskId = await startTask(a);
    await work$.has(1);
    const client = redis.client();
    const turn = (await client.keys('mutex:again:*')).find((key) => !key.endsWith('door'));
    await client.set(turn, 'another', 'PX', 60_000);
    await work$.has(0);
    await client.del(turn);
    expect(textOf((await taskWhen(a, taskId, 'completed')).result)).to.equal('again');
  });

  it('says that a call may have run if its replica falls silent after the answer', async () => {
    const work$ = counted(NEVER);
    const [a, b] = await startReplicas(
      newBackplane('silent'),
      running((_, ctx) => concat(ctx.confirm$('?'), work$)),
    );
    const answered = b.call('run', answering((await a.call('run')).result));
    await work$.has(1);
    const client = redis.client();
    await client.acl('SETUSER', 'default', '-publish');
    afterTest(() => client.acl('SETUSER', 'default', '+publish'));
    expect((await answered).error.message).to.include('The call may have run');
  });

  it("starts a watch on the session's stream, although that replica did not answer in time", async () => {
    const source$ = counted(NEVER);
    const a = await startReplica('a', newBackplane('late'), () => [
      resource({ name: 'live', source: source$ }),
    ]);
    const session = await openSession(a.url, as('ann'));
    await send(a.url, { headers: session });
    const client = redis.client();
    const [key] = await client.keys('late:*:session:*');
    while (!(await client.hexists(key, 'streamAt')));
    await client.hset(key, 'streamAt', '"0123456789ab"');
    const params = { uri: 'tesseron://test/live' };
    await exchange(a.url, legacy({ id: 1, method: 'resources/subscribe', params }, session));
    expect(await source$.has(1)).to.equal(1);
  });

  it('notes the newest task under switch as version 1 does', async () => {
    const a = await startReplica(
      'a',
      newBackplane('newest'),
      running(noop, { task: true, concurrency: 'switch' }),
    );
    const taskId = await startTask(a);
    await taskWhen(a, taskId, 'completed');
    const [key, fields] = Object.entries<any>(STORED).find(([name]) => name.includes(':newest:'));
    expect(await redis.client().hgetall(key.replace('tesseron:', 'newest:'))).to.deep.equal({
      ...fields,
      taskId: `"${taskId}"`,
    });
  });

  it('tells onError why a Redis that is up refuses a command', async () => {
    const errors$ = new ReplaySubject<any>();
    const app = createApp({ id: 'test', name: 'Test', onError: (error) => errors$.next(error) });
    const { url } = await serve(app, { backplane: newBackplane() });
    const client = redis.client();
    await client.config('SET', 'maxmemory', 1);
    afterTest(() => client.config('SET', 'maxmemory', 0));
    const initialize = legacy({ id: 0, method: 'initialize', params: initializeParams });
    expect((await exchange(url, initialize)).status).to.equal(503);
    expect((await until(errors$)).message).to.include('OOM');
  });

  it('opens the records of version 1, and leaves those of a later version to a later release', async () => {
    const client = redis.client();
    for (const [key, fields] of Object.entries<any>(STORED))
      await client.hset(key.replace('tesseron:', 'stored:'), fields);
    const idOf = (kind) =>
      JSON.parse(
        Object.keys(STORED)
          .find((key) => key.includes(`:${kind}:`))
          .replace(/^.*?\[/, '['),
      )[1];
    const source$ = counted(NEVER);
    const a = await startReplica('a', newBackplane('stored'), () => [
      resource({ name: 'live', source: source$ }),
    ]);
    const session = { ...as('ann'), 'mcp-session-id': idOf('session') };
    await send(a.url, { headers: session });
    await source$.has(1);
    expect(
      (await a.post('resources/read', { uri: `tesseron://tesseron/results/${idOf('result')}` }))
        .result.contents[0].text,
    ).to.equal('The whole text');
    expect((await a.task('get', idOf('task'))).result.result.structuredContent).to.deep.equal({
      rows: 3,
    });
    await client.hset((await client.keys('stored:*:session:*'))[0], 'version', 2);
    expect((await exchange(a.url, legacy({ id: 1, method: 'ping' }, session))).status).to.equal(
      503,
    );
  });

  it('is refused for what is no Redis', () => {
    for (const wrong of [undefined, '', 'localhost:6379', 'http://localhost', {}])
      expect(() => redisBackplane(wrong as any)).to.throw('redis://');
  });
});

describe('when Redis is away', () => {
  const offersOf = () => [
    action({ name: 'plain', handler: () => 'ran' }),
    action({ name: 'pay', concurrency: 'exhaust', handler: () => 'paid' }),
    action({ name: 'run', task: true, handler: () => 'done' }),
  ];

  it('no longer counts the tasks that it has lost', async () => {
    let redis = await startRedis();
    afterTest(() => redis.stop());
    const a = await startReplica(
      'a',
      redisBackplane(redis.url),
      running(() => NEVER, { task: true }),
      { limits: { tasks: 1 } },
    );
    expect([typeof (await startTask(a)), await startTask(a)]).to.deep.equal(['string', undefined]);
    await redis.stop();
    await a.becomes(503);
    redis = await startRedis(redis.port);
    await a.becomes(200);
    while (!(await startTask(a)));
  });

  for (const how of ['frozen', 'killed', 'never there'])
    it(`${how}: a replica with a task still exits after its stop`, async () => {
      const redis = await startRedis();
      afterTest(() => redis.stop());
      if (how === 'never there') await redis.stop();
      const replica = spawn(process.execPath, [
        '--import=tsx',
        'spec/redis/stopping-replica.ts',
        redis.url,
      ]);
      afterTest(() => replica.kill('SIGKILL'));
      const lines = createInterface(replica.stdout)[Symbol.asyncIterator]();
      const { value: url } = await lines.next();
      if (how !== 'never there') {
        await exchange(url, modern('tools/call', { name: 'run', _meta: WITH_TASKS }));
        await lines.next();
        await (how === 'frozen' ? redis.freeze() : redis.stop());
      }
      replica.kill('SIGTERM');
      expect(await once(replica, 'exit')).to.deep.equal([0, null]);
    });

  for (const how of ['frozen', 'restarted empty', 'not there at the start'])
    it(`${how}: what needs it gets 503, health fails, the rest is served, and all recovers`, async () => {
      let redis = await startRedis();
      afterTest(() => redis.stop());
      const isLate = how.startsWith('not');
      if (isLate) await redis.stop();
      const a = await startReplica('a', redisBackplane(redis.url), offersOf);
      const session = isLate
        ? { ...as('ann'), 'mcp-session-id': 'old' }
        : await openSession(a.url, as('ann'));
      if (how === 'frozen') redis.freeze();
      else await redis.stop();

      const initialize = legacy(
        { id: 0, method: 'initialize', params: initializeParams },
        as('ann'),
      );
      const answers = await Promise.all([
        a.call('pay'),
        a.call('run'),
        exchange(a.url, legacy(callOf('plain'), session)),
        exchange(a.url, initialize),
      ]);
      expect(answers.map(({ status }) => status)).to.deep.equal([503, 503, 503, 503]);
      await a.becomes(503);
      expect(textOf((await a.call('plain')).result)).to.equal('ran');

      if (how === 'frozen') redis.thaw();
      else redis = await startRedis(redis.port);
      await a.becomes(200);
      expect([
        textOf((await a.call('pay')).result),
        textOf((await a.call('run')).result),
      ]).to.deep.equal(['paid', 'done']);
      expect((await exchange(a.url, legacy(callOf('plain'), session))).status).to.equal(
        how === 'frozen' ? 200 : 404,
      );
    });
});
