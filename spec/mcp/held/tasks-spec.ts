import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { createTaskSessionFromClient } from '@modelcontextprotocol/ext-tasks/client';
import { expect } from 'chai';
import { asyncScheduler, map, noop, of, Subject, timer } from 'rxjs';
import sinon from 'sinon';
import { action, createApp } from 'tesseron-rx';
import { marbleMcp, mcp, testAgent } from 'tesseron-rx/testing';
import * as z from 'zod';
import { heldReducer, lastReports } from '../../../lib/mcp/held/held-call.js';
import { appWith, expectMcp, failureOf, marbles } from '../../support/apps.js';
import { afterTest } from '../../support/cleanup.js';
import { WITH_TASKS, YES } from '../replicas.js';
import { exchange, modern, serve, textOf } from '../support.js';

const checkpoint = z.object({ done: z.int() });

describe('a task, under marbles', () => {
  for (const era of [2025, 2026] as const) {
    it(`is an ordinary call for waitMs, in ${era}`, () => {
      const app = appWith((_, ctx) => (ctx.progress({ percent: 10 }), ctx.log('Begun'), timer(4)), {
        task: { waitMs: 5 },
      });
      const frames = {
        c: mcp.call('run'),
        p: mcp.progress(10),
        l: mcp.log('Begun'),
        r: mcp.result(0),
      };
      expectMcp(app, 'c', '(pl)r', frames, { era });
    });

    it(`then gives its id, which tesseron__await_task takes for waitMs at a time, in ${era}`, () => {
      const seen = [];
      marbles(() => {
        const client$ = new Subject();
        marbleMcp(
          appWith(() => timer(2500).pipe(map(() => 'done')), { task: { waitMs: 1000 } }),
          client$,
          { era },
        ).subscribe(({ result }: any) => {
          seen.push([asyncScheduler.now(), result.structuredContent ? 'running' : textOf(result)]);
          if (result.structuredContent)
            client$.next(mcp.call('tesseron__await_task', result.structuredContent));
        });
        client$.next(mcp.call('run'));
      });
      expect(seen).to.deep.equal([
        [1000, 'running'],
        [2000, 'running'],
        [2500, 'done'],
      ]);
    });
  }

  /** The task's `statusMessage` this long after it has made these reports. */
  function statusAfter(ms, updates) {
    const app = appWith((_, ctx) => (updates.forEach(ctx.progress), timer(ms + 1)), { task: true });
    let status;
    marbles(() => {
      const client$ = new Subject();
      marbleMcp(app, client$, { era: 2026 }).subscribe(({ result }: any) => {
        if (result?.resultType !== 'task') return (status = result?.statusMessage);
        const get = mcp.request('tasks/get', { taskId: result.taskId, _meta: WITH_TASKS });
        timer(ms).subscribe(() => client$.next(get));
      });
      client$.next(mcp.request('tools/call', { name: 'run', _meta: WITH_TASKS }));
    });
    return status;
  }

  it('shows a percent that never falls in its status', () => {
    expect(statusAfter(1, [{ percent: 55 }, { percent: 30 }])).to.equal('55%');
  });

  it('shows a new message in its status within a second', () => {
    expect(
      statusAfter(1001, [{ percent: 5, message: 'Reading' }, { message: 'Writing' }]),
    ).to.equal('Writing');
  });

  it('has no tool to await it where there is none', () => {
    const listed = (app) => {
      let names;
      marbleMcp(app, of(mcp.request('tools/list'))).subscribe(
        ({ result }: any) => (names = result.tools.map(({ name }) => name)),
      );
      return names;
    };
    expect([listed(appWith(noop)), listed(appWith(noop, { task: true }))]).to.deep.equal([
      ['run'],
      ['run', 'tesseron__await_task'],
    ]);
  });
});

describe('a held call', () => {
  it('keeps only as many unheard reports as fit a size', () => {
    const logs: any[] = ['a', 'b', 'c'].map((letter) => ({
      type: 'log',
      data: letter.repeat(100),
    }));
    expect(lastReports(logs, { count: 3, bytes: 300 })).to.deep.equal(logs.slice(1));
    expect(lastReports(logs, { count: 1, bytes: 300 })).to.deep.equal(logs.slice(2));
  });
  it('is a state, in which an ending closes every question', () => {
    const request = { method: 'ping' };
    const changes: any[] = [
      { type: 'asked', key: 'q1', request },
      { type: 'asked', key: 'q2', request },
      { type: 'progress' },
      { type: 'settled', key: 'q1' },
    ];
    const state = changes.reduce(heldReducer, { questions: {}, unheard: [] });
    expect(state).to.deep.equal({ questions: { q2: request }, unheard: [{ type: 'progress' }] });
    expect(heldReducer(state, { type: 'attached' }).unheard).to.be.empty;
    expect(heldReducer(state, { type: 'result', result: 1 }).questions).to.be.empty;
  });
});

describe('a task', () => {
  it('is started from a checkpoint by the test kit, which shows what it saves', async () => {
    const app = appWith(
      async (_, { task }) => [task.attempt, await task.save({ done: (task.saved?.done ?? 0) + 1 })],
      { task: { checkpoint } },
    );
    const call = testAgent(app).call('run', {}, { saved: { done: 4 }, attempt: 2 });
    expect([await call, call.checkpoints]).to.deep.equal([[2, { done: 5 }], [{ done: 5 }]]);
    expect(await testAgent(app).call('run')).to.deep.equal([1, { done: 1 }]);
    expect(
      (await failureOf(testAgent(app).call('run', {}, { saved: { done: 'x' } }))).message,
    ).to.include('no longer fits');
  });

  it('counts the bytes of a checkpoint, and not its characters', async () => {
    const app = appWith((_, { task }) => task.save$('茶'.repeat(400_000)), {
      task: { checkpoint: z.string() },
    });
    expect((await failureOf(testAgent(app).call('run'))).message).to.include('may take 1 MiB');
  });

  it('is refused for a principal that JSON would change, which only onError is told', async () => {
    const circular: any = { id: 'ann' };
    circular.pool = { owner: circular };
    const entity = Object.create(class User {}.prototype, { id: { value: 'ann' } });
    for (const [principal, part] of [
      [{ id: 'ann', roles: new Set() }, 'principal.roles is'],
      [{ id: 'ann', since: [new Date()] }, 'principal.since.0 is'],
      [circular, 'principal.pool.owner is'],
      [entity, 'principal is'],
    ]) {
      const onError = sinon.spy();
      const app = createApp({ id: 'test', name: 'Test', onError });
      app.register(action({ name: 'run', task: true, handler: noop }));
      const { url } = await serve(app, { authenticate: () => principal });
      const { error } = await exchange(url, modern('tools/call', { name: 'run' }));
      expect(error.message).to.match(/^Internal error \w+$/);
      expect(onError.firstCall.firstArg.message).to.include(`${part} not plain JSON`);
    }
  });

  it('is refused at definition for a bad option, by name', () => {
    for (const [task, words] of [
      ['yes', 'task must be true'],
      [{ attempts: 0 }, 'task.attempts'],
      [{ waitMs: -1 }, 'task.waitMs'],
      [{ checkpoint: {} }, 'task.checkpoint'],
      [{ timeoutMs: 5 }, 'and not timeoutMs'],
    ])
      expect(() => appWith(noop, { task })).to.throw(words as string);
  });

  it("is run, answered and settled by the extension's own client", async () => {
    const { url } = await serve(appWith((_, ctx) => ctx.confirm$('?'), { task: true }));
    const clientInfo = { name: 'peer', version: '1' };
    const clientCapabilities = WITH_TASKS['io.modelcontextprotocol/clientCapabilities'];
    const client = new Client(clientInfo, {
      capabilities: clientCapabilities,
      versionNegotiation: { mode: { pin: '2026-07-28' } },
    });
    await client.connect(new StreamableHTTPClientTransport(new URL(url)));
    afterTest(() => client.close());
    const session: any = createTaskSessionFromClient(client, {
      endpointId: url,
      v2RequestFraming: { protocolVersion: '2026-07-28', clientInfo, clientCapabilities },
      async rawDispatch({ method, params }: any) {
        const { result, error } = await exchange(
          url,
          modern(method, params, params.taskId ? { 'mcp-name': params.taskId } : {}),
        );
        return error ? { kind: 'error', error } : { kind: 'result', result };
      },
      onInputRequest: async () => YES,
    } as any);
    afterTest(() => session.close());
    const settled = await (await session.callTool('run', {})).settle();
    expect(JSON.stringify(settled)).to.include('"completed"').and.include('"text":"true"');
  });
});
