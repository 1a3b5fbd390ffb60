import { expect } from 'chai';
import {
  BehaviorSubject,
  concat,
  concatWith,
  map,
  NEVER,
  noop,
  ReplaySubject,
  Subject,
  switchMap,
  take,
  tap,
} from 'rxjs';
import { action, resource } from 'tesseron-rx';
import * as z from 'zod';
import { boom, until } from '../support/apps.js';
import { answering, startReplica, startReplicas, taskWhen, WITH_TASKS, YES } from './replicas.js';
import {
  as,
  callOf,
  CLIENTS,
  connect,
  counted,
  exchange,
  legacy,
  modern,
  openSession,
  send,
  started,
  textOf,
} from './support.js';

const URI = 'tesseron://test/live';

const askingAfter = (gate$) => (_, ctx) =>
  gate$.pipe(
    take(1),
    switchMap(() => ctx.confirm$('?')),
  );

/** What holds for replicas on any backplane. `newBackplane` gives one that no other test shares. */
export function describeReplicas(kind, newBackplane) {
  const two = (offersOf, options?) => startReplicas(newBackplane(), offersOf, options);
  const running =
    (handler, settings = {}) =>
    (name) => [
      action({ name: 'run', handler: (input, ctx) => handler(input, ctx, name), ...settings }),
    ];
  const roundRobin = (replicas) => {
    let turn = 0;
    return (_, init) => fetch(replicas[turn++ % replicas.length].url, init);
  };

  describe(`replicas on ${kind}`, () => {
    for (const client of CLIENTS)
      it(`serve ${client} in turn, with progress and questions, and run its handler once`, async () => {
        let runs = 0;
        const replicas = await two(
          running(
            async (_, ctx) => (
              runs++,
              ctx.progress({ percent: 5 }),
              [await ctx.confirm('?'), await ctx.sample('x')]
            ),
          ),
        );
        const agent = await connect(client, replicas[0].url, {
          token: 'ann',
          fetch: roundRobin(replicas),
        });
        Object.assign(agent, { onElicit: () => YES, onSample: () => 'said' });
        const percents = [];
        expect(
          await agent.text(
            'run',
            {},
            { onprogress: ({ progress, total }) => total === 100 && percents.push(progress) },
          ),
        ).to.equal('[true,"said"]');
        expect([runs, percents]).to.deep.equal([1, [5]]);
      });

    it('take a state once, even when both get it together', async () => {
      const [a, b] = await two(running((_, ctx) => ctx.confirm$('?')));
      const answer = answering((await a.call('run')).result);
      expect((await b.call('run', answer, 'bob')).error.code).to.equal(-32602);
      const answers = await Promise.all([b, a, b].map((replica) => replica.call('run', answer)));
      expect(answers.map(({ result, error }) => error?.code ?? textOf(result))).to.have.members([
        'true',
        -32602,
        -32602,
      ]);
    });

    it('pass a cancel to the one that runs the call, in both eras', async () => {
      const work$ = counted(NEVER);
      const [a, b] = await two(
        running(({ asks }, ctx) => (asks ? concat(ctx.confirm$('?'), work$) : work$)),
      );
      const session = await openSession(a.url, as('ann'));
      const call = send(a.url, legacy(callOf('run'), session));
      await work$.has(1);
      await exchange(
        b.url,
        legacy({ method: 'notifications/cancelled', params: { requestId: 1 } }, session),
      );
      await Promise.all([work$.has(0), (await call).ended]);

      const params = { name: 'run', arguments: { asks: true } };
      const round: any = send(
        b.url,
        modern(
          'tools/call',
          { ...params, ...answering((await a.call('run', params)).result) },
          as('ann'),
        ),
      );
      round.catch(noop);
      await work$.has(1);
      round.drop();
      await work$.has(0);
    });

    it('read a cut result anywhere, for its own principal alone', async () => {
      const [a, b] = await two(
        running(() => 'x'.repeat(2000)),
        { limits: { resultChars: 1000 } },
      );
      const { uri } = (await a.call('run')).result.content[1];
      expect((await b.post('resources/read', { uri })).result.contents[0].text).to.have.length(
        2000,
      );
      expect((await b.post('resources/read', { uri }, 'bob')).error.code).to.equal(-32602);
    });

    it("keep a session's log level and watches when the one that opened it has stopped", async () => {
      const sources = { a: new Subject(), b: new Subject() };
      const [a, b] = await two((name) => [
        resource({ name: 'live', source: sources[name] }),
        action({
          name: 'run',
          handler: (_, { log }) => (log('small'), log('big', { level: 'error' })),
        }),
      ]);
      const session = await openSession(a.url, as('ann'));
      const first = await send(a.url, { headers: session });
      await exchange(
        b.url,
        legacy({ id: 1, method: 'resources/subscribe', params: { uri: URI } }, session),
      );
      await exchange(
        a.url,
        legacy({ id: 2, method: 'logging/setLevel', params: { level: 'error' } }, session),
      );
      sources.a.next(1);
      await first.find(({ method }) => method.endsWith('updated'));
      await a.stop();

      const call = await send(b.url, legacy(callOf('run'), session));
      await call.ended;
      expect(call.messages.flatMap(({ params }) => params?.data ?? [])).to.deep.equal(['big']);
      const second = await send(b.url, { headers: session });
      await second.find(({ method }) => method.endsWith('resources/list_changed'));
      const heard = second.messages.length;
      sources.b.next(2);
      await second.find(() => second.messages.length > heard);
      expect(second.messages.at(-1).params).to.deep.equal({ uri: URI });
      expect(
        (await exchange(b.url, legacy(callOf('run'), { ...session, ...as('bob') }))).status,
      ).to.equal(404);
    });

    it("end a session's stream on one when it is deleted on the other", async () => {
      const [a, b] = await two(() => []);
      const session = await openSession(a.url, as('ann'));
      const stream = await send(a.url, { headers: session });
      await exchange(b.url, { method: 'DELETE', headers: session });
      await stream.ended;
      expect((await exchange(a.url, legacy({ id: 1, method: 'ping' }, session))).status).to.equal(
        404,
      );
    });

    it('run one exhaust call at a time, for each key', async () => {
      const gate$ = new Subject();
      const work$ = counted(gate$.pipe(take(1)));
      const [a, b] = await two(
        running(() => work$, { concurrency: 'exhaust', concurrencyKey: ({ order }) => order }),
      );
      const [first, other] = [
        a.call('run', { arguments: { order: '1' } }),
        b.call('run', { arguments: { order: '2' } }),
      ];
      await work$.has(2);
      expect(textOf((await b.call('run', { arguments: { order: '1' } }, 'bob')).result)).to.include(
        'busy',
      );
      gate$.next('done');
      expect([textOf((await first).result), textOf((await other).result)]).to.deep.equal([
        'done',
        'done',
      ]);
    });

    it('refuse no exhaust call that comes after the last one has answered', async () => {
      const replicas = await two(running(async () => 'ran', { concurrency: 'exhaust' }));
      for (let n = 0; n < 60; n++)
        expect(textOf((await replicas[n % 2].call('run')).result)).to.equal('ran');
    });

    it('let a session make room only if no replica has a request of it open', async () => {
      const [a, b] = await two(() => [], { limits: { sessions: 1 } });
      const ping = async (session) =>
        (await exchange(b.url, legacy({ id: 1, method: 'ping' }, session))).status;
      const busy = await openSession(a.url, as('ann'));
      await send(b.url, { headers: busy });
      const idle = await openSession(a.url, as('ann'));
      await openSession(a.url, as('ann'));
      while ((await ping(idle)) === 200);
      expect(await ping(busy)).to.equal(200);
    });

    it('refuse a principal that JSON would change on its way between them', async () => {
      const [a] = await two(running(noop), {
        authenticate: () => ({ id: 'ann', roles: new Set() }),
      });
      expect((await a.call('run')).status).to.equal(500);
    });

    it('give a retry on one the turn of a call that was left at a question on the other', async () => {
      const [a, b] = await two(
        running((_, ctx, name) => ctx.confirm$('?').pipe(map(() => name)), {
          concurrency: 'exhaust',
        }),
      );
      await a.call('run');
      expect(textOf((await b.call('run', {}, 'bob')).result)).to.include('busy');
      expect(
        textOf((await a.call('run', answering((await b.call('run')).result))).result),
      ).to.equal('b');
    });

    it('run concat calls one after the other, and lose no update', async () => {
      let balance = 0;
      const deposit = async () => {
        const before = balance;
        await new Promise(setImmediate);
        return (balance = before + 1);
      };
      const replicas = await two(running(deposit, { concurrency: 'concat' }));
      await Promise.all(Array.from({ length: 12 }, (_, n) => replicas[n % 2].call('run')));
      expect(balance).to.equal(12);
    });

    it("switch a principal's own call off, on either", async () => {
      const work$ = counted(NEVER);
      const [a, b] = await two(
        running(({ isQuick }) => (isQuick ? 'new' : work$), { concurrency: 'switch' }),
      );
      const old = a.call('run');
      await work$.has(1);
      await b.call('run', { arguments: { isQuick: true } }, 'bob');
      expect(work$.count$.value).to.equal(1);
      await b.call('run', { arguments: { isQuick: true } });
      expect(textOf((await old).result)).to.include('Replaced by a newer call');
    });

    it('count calls for each principal together, and not answers', async () => {
      const [a, b] = await two(
        running((_, ctx) => ctx.confirm$('?')),
        { limits: { callsPerMinute: 2 } },
      );
      const asked = [await a.call('run'), await b.call('run')];
      const { status, headers } = await a.call('run');
      expect([status, Number(headers['retry-after']) > 50]).to.deep.equal([429, true]);
      expect(textOf((await b.call('run', answering(asked[0].result))).result)).to.equal('true');
      expect([
        (await a.call('run', {}, 'bob')).status,
        (await a.post('tools/list', {})).status,
      ]).to.deep.equal([200, 200]);
    });

    it('fail health from the stop on, and still serve for drainDelayMs', async () => {
      const [a] = await two(
        running(() => 'ran'),
        { drainDelayMs: 60_000 },
      );
      void a.stop();
      expect([await a.health(), textOf((await a.call('run')).result)]).to.deep.equal([503, 'ran']);
    });

    it('give an answer for a call on one that has gone a clear error, and run nothing', async () => {
      let runs = 0;
      const [a, b] = await two(running((_, ctx) => (runs++, ctx.confirm$('?'))));
      const answer = answering((await a.call('run')).result);
      const session = await openSession(a.url, as('ann'));
      const { id } = await (
        await send(a.url, legacy(callOf('run'), session))
      ).find(({ method }) => method === 'elicitation/create');
      a.subscription.unsubscribe();
      const refusals = await Promise.all([
        b.call('run', answer),
        exchange(b.url, legacy({ id, result: YES }, session)),
      ]);
      for (const { error } of refusals)
        expect(error.message).to.match(/has stopped.*Nothing was run/);
      expect(runs).to.equal(2);
    });
  });

  describe(`a task on ${kind}`, () => {
    const start = async (replica, input = {}) =>
      (await replica.call('run', { arguments: input, _meta: WITH_TASKS })).result;
    const checkpoint = z.object({ done: z.int() });

    it('is kept for a year and two days at most by default, however long its timeoutMs', async () => {
      const settings = { task: true, timeoutMs: Number.MAX_SAFE_INTEGER };
      const [a, b] = await two(running(() => 'done', settings));
      const { taskId, ttlMs } = await start(a);
      expect(ttlMs).to.equal(367 * 86_400_000);
      expect(textOf((await taskWhen(b, taskId, 'completed')).result)).to.equal('done');
    });

    it('is given at once, polled, answered and read on any replica, by its own principal alone', async () => {
      const [a, b] = await two(
        running(async (_, ctx) => ({ agreed: await ctx.confirm('?'), by: ctx.principal.id }), {
          task: true,
        }),
      );
      const { resultType, taskId } = await start(a);
      expect(resultType).to.equal('task');
      const [key] = Object.keys((await taskWhen(b, taskId, 'input_required')).inputRequests);
      for (const method of ['get', 'update', 'cancel'])
        expect(
          (await b.task(method, taskId, { inputResponses: { [key]: YES } }, 'bob')).error.code,
        ).to.equal(-32602);
      expect(
        textOf((await b.call('tesseron__await_task', { arguments: { taskId } }, 'bob')).result),
      ).to.include('No task has that id');
      await b.task('update', taskId, { inputResponses: { [key]: YES } });
      expect((await taskWhen(a, taskId, 'completed')).result).to.deep.include({
        resultType: 'complete',
        structuredContent: { agreed: true, by: 'ann' },
      });
    });

    for (const client of CLIENTS)
      it(`is finished by ${client} through tesseron__await_task, with its question`, async () => {
        const gate$ = new ReplaySubject(1);
        const replicas = await two(running(askingAfter(gate$), { task: { waitMs: 10 } }));
        const agent = await connect(client, replicas[0].url, {
          token: 'ann',
          fetch: roundRobin(replicas),
        });
        agent.onElicit = () => YES;
        expect(await agent.toolNames()).to.include('tesseron__await_task');
        let result = await agent.call('run');
        expect(textOf(result)).to.include('call tesseron__await_task');
        gate$.next(0);
        while (result.structuredContent?.taskId)
          result = await agent.call('tesseron__await_task', result.structuredContent);
        expect(textOf(result)).to.equal('true');
      });

    it('is cancelled from any replica, and by the loss of its request only before its id is out', async () => {
      const work$ = counted(NEVER);
      const [a, b] = await two(
        running((_, ctx) => (ctx.progress({ percent: 1 }), work$), { task: true }),
      );
      const early: any = send(a.url, modern('tools/call', { name: 'run' }, as('ann')));
      early.catch(noop);
      await work$.has(1);
      early.drop();
      await work$.has(0);

      const { taskId } = await start(a);
      await work$.has(1);
      const params = {
        name: 'tesseron__await_task',
        arguments: { taskId },
        _meta: { progressToken: 1 },
      };
      const waiting = await send(b.url, modern('tools/call', params, as('ann')));
      waiting.drop();
      expect((await b.task('get', taskId)).result.status).to.equal('working');
      await b.task('cancel', taskId);
      await Promise.all([work$.has(0), taskWhen(a, taskId, 'cancelled')]);
    });

    it('is checked before it is stored, has its error masked, and has limits', async () => {
      const input = z.object({ kind: z.enum(['fail', 'big', 'save', 'wait']) });
      const handlers = {
        fail: boom,
        big: () => 'x'.repeat(5e6),
        save: (ctx) => ctx.task.save$('x'.repeat(2e6)),
        wait: () => NEVER,
      };
      const [a] = await two(
        running(({ kind }, ctx) => handlers[kind](ctx), {
          input,
          task: { checkpoint: z.string() },
        }),
        { limits: { tasks: 2 } },
      );
      expect(textOf(await start(a, { kind: 'other' }))).to.include('InputValidation');
      for (const [kind, words] of Object.entries({
        fail: 'Internal error. Its id',
        big: 'may take 4 MiB',
        save: 'may take 1 MiB',
      })) {
        const { result } = await a.call('run', { arguments: { kind } });
        expect(textOf(result)).to.include(words);
      }
      const kinds = [];
      for (let n = 0; n < 3; n++) kinds.push((await start(a, { kind: 'wait' })).resultType);
      expect(kinds).to.deep.equal(['task', 'task', 'complete']);
      expect(textOf(await start(a, { kind: 'wait' }))).to.include('limits.tasks is 2');
    });

    it('goes on from its checkpoint on another replica at a stop, with its ceiling, and uses no attempt', async () => {
      const runs$ = new ReplaySubject<any>();
      const reasons = [];
      function handler(_, { task, progress, cancellation$, principal }, name) {
        cancellation$.subscribe((reason) => reasons.push(reason));
        if (task.saved)
          return (
            progress({ percent: 10 }),
            { ...task.saved, attempt: task.attempt, as: principal.id }
          );
        progress({ percent: 60 });
        return task.save$({ done: 3 }).pipe(
          tap(() => runs$.next(name)),
          concatWith(NEVER),
        );
      }
      const replicas = await two(running(handler, { task: { checkpoint, attempts: 1 } }));
      const { taskId } = await start(replicas[0]);
      const [runner, other] = (await until(runs$)) === 'a' ? replicas : replicas.toReversed();
      const percent = until(other.app.events$, ({ type }) => type === 'progress');
      await runner.stop();
      expect((await taskWhen(other, taskId, 'completed')).result.structuredContent).to.deep.equal({
        done: 3,
        attempt: 1,
        as: 'ann',
      });
      expect(reasons).to.deep.equal(['closed']);
      expect(await percent).to.include({ percent: 60 });
    });

    it('keeps its question open when the connection that carried it drops', async () => {
      const gate$ = new ReplaySubject(1);
      const [a] = await two(running(askingAfter(gate$), { task: { waitMs: 0 } }));
      const session = await openSession(a.url, as('ann'));
      const { structuredContent } = (await exchange(a.url, legacy(callOf('run'), session))).result;
      gate$.next(0);
      await taskWhen(a, structuredContent.taskId, 'input_required');
      const awaiting = (id) =>
        send(a.url, legacy(callOf('tesseron__await_task', structuredContent, id), session));
      const isQuestion = ({ method }) => method === 'elicitation/create';
      const dropped = await awaiting(2);
      await dropped.find(isQuestion);
      dropped.drop();
      const again = await awaiting(3);
      await exchange(
        a.url,
        legacy({ id: (await again.find(isQuestion)).id, result: YES }, session),
      );
      expect(textOf((await again.last()).result)).to.equal('true');
    });

    it('gives way to the retry of a client that left at its question', async () => {
      const [a, b] = await two(
        running((_, ctx) => ctx.confirm$('?'), { task: true, concurrency: 'exhaust' }),
      );
      await a.call('run');
      let retry;
      // The task's replica hears a moment later that the client has left.
      do retry = (await b.call('run')).result;
      while (retry.isError);
      expect(textOf((await b.call('run', answering(retry))).result)).to.equal('true');
    });

    it('is joined anew by an answer whose replica has stopped, unless that is for other arguments', async () => {
      const [a, b] = await two(running((_, ctx) => ctx.confirm$('?'), { task: { checkpoint } }));
      const answer = answering((await a.call('run')).result);
      await a.stop();
      const [other, again] = await Promise.all([
        b.call('run', { ...answer, arguments: { order: 2 } }),
        b.call('run', answer),
      ]);
      expect(other.error.code).to.equal(-32602);
      expect(textOf((await b.call('run', answering(again.result))).result)).to.equal('true');
    });

    it('keeps what is cut from its result once, however often that is read', async () => {
      const [a] = await two(
        running(() => 'x'.repeat(2000), { task: true }),
        { limits: { resultChars: 1000 } },
      );
      const { taskId } = await start(a);
      const linkOf = async () => (await taskWhen(a, taskId, 'completed')).result.content[1].uri;
      expect(await linkOf()).to.equal(await linkOf());
    });

    it('moves at a stop without a checkpoint too, if it was still waiting for its turn', async () => {
      const backplane = newBackplane();
      const offersOf = running(({ isFirst }, _, name) => (isFirst ? NEVER : name), {
        task: true,
        concurrency: 'concat',
      });
      const a = await startReplica('a', backplane, offersOf);
      const first = a.call('run', { arguments: { isFirst: true }, _meta: { progressToken: 1 } });
      first.catch(noop);
      await started(a.app);
      const waiting = started(a.app);
      const { taskId } = await start(a);
      await waiting;
      const b = await startReplica('b', backplane, offersOf);
      await a.stop();
      expect(textOf((await taskWhen(b, taskId, 'completed')).result)).to.equal('b');
    });

    it('gives way under switch to a task that came while it was starting again', async () => {
      const backplane = newBackplane();
      const [work$, gate$] = [counted(NEVER), new BehaviorSubject(true)];
      const offersOf = running(
        ({ saves }, { task }) => (saves ? concat(task.save$(1), work$) : work$),
        {
          task: { checkpoint: z.int().refine(() => until(gate$, Boolean)) },
          concurrency: 'switch',
        },
      );
      const a = await startReplica('a', backplane, offersOf);
      const old = await start(a, { saves: true });
      await work$.has(1);
      const b = await startReplica('b', backplane, offersOf);
      gate$.next(false);
      await a.stop();
      const newer = await start(b);
      await work$.has(1);
      gate$.next(true);
      expect(textOf((await taskWhen(b, old.taskId, 'completed')).result)).to.include(
        'Replaced by a newer call',
      );
      expect((await b.task('get', newer.taskId)).result.status).to.equal('working');
    });

    it('fails at a stop, and says so, if it has no checkpoint', async () => {
      const runs$ = new ReplaySubject<any>();
      let runs = 0;
      const replicas = await two(
        running((_, __, name) => (runs++, runs$.next(name), NEVER), { task: true }),
      );
      const { taskId } = await start(replicas[0]);
      const [runner, other] = (await until(runs$)) === 'a' ? replicas : replicas.toReversed();
      await runner.stop();
      expect((await taskWhen(other, taskId, 'failed')).error.message).to.include(
        'never starts twice',
      );
      expect(runs).to.equal(1);
    });
  });
}
