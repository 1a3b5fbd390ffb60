import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { createTaskSessionFromClient } from '@modelcontextprotocol/ext-tasks/client';
import { expect } from 'chai';
import { asyncScheduler, map, noop, of, Subject, timer } from 'rxjs';
import { marbleMcp, mcp, testAgent } from 'tesseron-rx/testing';
import * as z from 'zod';
import { heldReducer } from '../../../lib/mcp/held/held-call.js';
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

  it('shows a percent that never falls in its status', () => {
    const app = appWith(
      (_, ctx) => ([55, 30].forEach((percent) => ctx.progress({ percent })), timer(5)),
      { task: true },
    );
    const statuses = [];
    marbles(() => {
      const client$ = new Subject();
      marbleMcp(app, client$, { era: 2026 }).subscribe(({ result }: any) => {
        if (result?.resultType !== 'task') return result && statuses.push(result.statusMessage);
        const get = mcp.request('tasks/get', { taskId: result.taskId, _meta: WITH_TASKS });
        timer(1).subscribe(() => client$.next(get));
      });
      client$.next(mcp.request('tools/call', { name: 'run', _meta: WITH_TASKS }));
    });
    expect(statuses).to.deep.equal(['55%']);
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

  it('is refused at definition for a bad option, by name', () => {
    for (const [task, words] of [
      ['yes', 'task must be true'],
      [{ attempts: 0 }, 'task.attempts'],
      [{ waitMs: -1 }, 'task.waitMs'],
      [{ checkpoint: {} }, 'task.checkpoint'],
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
