import { generateText, stepCountIs } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { expect } from 'chai';
import {
  BehaviorSubject,
  concat,
  firstValueFrom,
  interval,
  lastValueFrom,
  map,
  NEVER,
  noop,
  of,
  ReplaySubject,
  Subject,
  take,
  tap,
  throwError,
  toArray,
} from 'rxjs';
import { action, localClient, resource, TesseronError } from 'tesseron-rx';
import { mcpClient } from 'tesseron-rx/client';
import { mcpHandler, mcpSession } from 'tesseron-rx/mcp';
import * as z from 'zod';
import { counted, mount, serve, settled } from '../mcp/support.js';
import { appOf, appWith, failureOf, until } from '../support/apps.js';
import { afterTest, owned } from '../support/cleanup.js';
import { dataUrl, png } from '../tools/images.js';

const PICTURE = dataUrl('image/png', png());

/** Lets a client through only by the revision of 2025. */
async function only2025(app, options) {
  const { node, close } = mcpHandler(app, { drainMs: 0, ...options });
  afterTest(close);
  return mount((req, res) =>
    req.headers['mcp-method'] ? res.writeHead(400).end() : node(req, res),
  );
}

/** One of the SDK's transports, whose far end is `mcpSession`. */
function transportTo(app, options) {
  const inbound$ = new Subject();
  const transport: any = {
    start: async () =>
      owned(
        inbound$
          .pipe(mcpSession(app, options))
          .subscribe((frame) => transport.onmessage(JSON.parse(JSON.stringify(frame)))),
      ),
    send: async (frame) => inbound$.next(JSON.parse(JSON.stringify(frame))),
    close: async () => (inbound$.complete(), transport.onclose?.()),
  };
  return transport;
}

const principal = { id: 'ann', scopes: ['read'] };
const http = { authenticate: () => principal, maskErrors: false, limits: { resultChars: 1000 } };
const KINDS = {
  localClient: async (app, options) => localClient(app, { principal, ...options }),
  'mcpClient, in 2026': async (app, options) => mcpClient((await serve(app, http)).url, options),
  'mcpClient, in 2025': async (app, options) => mcpClient(await only2025(app, http), options),
  'mcpClient, on a transport': async (app, options) =>
    mcpClient(transportTo(app, { principal }), options),
};

for (const [kind, open] of Object.entries(KINDS))
  describe(kind, () => {
    async function clientOf(app, options = {}): Promise<any> {
      const client = await open(app, options);
      afterTest(() => client.close());
      return client;
    }
    const call = (client, ...args) => firstValueFrom(client.call$('run', ...args));

    it("gives each output exactly as the app's, however long", async () => {
      const client = await clientOf(appWith(({ value }) => value));
      for (const value of [
        '5',
        5,
        '',
        null,
        { result: 1 },
        [1],
        PICTURE,
        { deep: [PICTURE] },
        'x'.repeat(5000),
        '\ud83d',
        { content: [], isError: true },
      ])
        expect(await call(client, { value })).to.deep.equal(value);
    });

    it("gives each error exactly as the app's", async () => {
      const app = appOf(
        action({
          name: 'run',
          input: z.object({ n: z.int() }),
          handler: () => throwError(() => new TesseronError(4001, 'Sold out', { sku: 7 })),
        }),
        action({ name: 'write', scopes: ['write'], handler: noop }),
        action({ name: 'ask', handler: (_, ctx) => ctx.elicit$('?') }),
      );
      const client = await clientOf(app);
      const error = await failureOf(call(client, { n: 1 }));
      expect(error)
        .to.be.instanceOf(TesseronError)
        .and.deep.include({ code: 4001, message: 'Sold out', data: { sku: 7 } });
      expect((await failureOf(call(client, { n: 'x' }))).data[0].path).to.deep.equal(['n']);
      const codes = ['none', 'write', 'ask'].map(
        async (name) => (await failureOf(firstValueFrom(client.call$(name)))).code,
      );
      expect(await Promise.all(codes)).to.deep.equal([-32003, -32009, -32007]);
    });

    it('gives each of two calls its own reports and questions', async () => {
      const gate$ = new Subject();
      const work$ = counted(gate$.pipe(take(1)));
      async function handler({ name }, ctx) {
        await firstValueFrom(work$);
        ctx.progress({ percent: 50, data: { name } });
        ctx.log(name, { level: 'warn', meta: 1 });
        return [
          await ctx.elicitAs(z.object({ to: z.string() }), name),
          await ctx.sample(name),
          await ctx.confirm(name),
        ];
      }
      const client = await clientOf(appWith(handler), { onSample: ({ prompt }) => `${prompt}!` });
      const calls = ['a', 'b'].map(async (name) => {
        const heard = [];
        const onElicit = ({ question, schema }) => ({
          action: 'accept',
          value: schema.properties.to ? { to: name + question } : {},
        });
        return [
          await call(
            client,
            { name },
            {
              onElicit,
              onProgress: (update) => heard.push(update),
              onLog: (entry) => heard.push(entry),
            },
          ),
          heard,
        ];
      });
      await work$.has(2);
      gate$.next(0);
      const expected = (name) => [
        [{ to: name + name }, `${name}!`, true],
        [
          { percent: 50, data: { name } },
          { level: 'warn', message: name, meta: 1 },
        ],
      ];
      expect(await Promise.all(calls)).to.deep.equal([expected('a'), expected('b')]);
    });

    it('is a no to a confirmation if it has no onElicit', async () => {
      expect(await call(await clientOf(appWith((_, ctx) => ctx.confirm$('?'))))).to.equal(false);
    });

    for (const [when, settings, asks] of [
      ['while it works', {}, false],
      ['while it asks', {}, true],
      ['while it is a task', { task: { waitMs: 0 } }, false],
    ] as const)
      it(`cancels the handler when it is unsubscribed ${when}`, async () => {
        const reached$ = new ReplaySubject();
        const app = appWith(
          (_, ctx) => (asks ? ctx.confirm$('?') : interval(5).pipe(ctx.trackProgress(() => ({})))),
          settings,
        );
        const outcome = settled(app);
        const reach = () => (reached$.next(0), NEVER);
        const calling = (await clientOf(app))
          .call$('run', {}, { onElicit: reach, onProgress: reach })
          .subscribe();
        await until(reached$);
        calling.unsubscribe();
        expect((await outcome).outcome).to.be.oneOf(['cancelled', 'closed']);
      });

    it('follows a task to its end, and with onTask leaves it running to be joined again', async () => {
      const gate$ = new ReplaySubject(1);
      const client = await clientOf(
        appWith((_, ctx) => (ctx.progress({ percent: 40 }), gate$.pipe(take(1))), {
          task: { waitMs: 5 },
        }),
      );
      const [ids$, percents$] = [new ReplaySubject<string>(), new ReplaySubject()];
      const calling = client.call$('run', {}, { onTask: (id) => ids$.next(id) }).subscribe();
      const id = await until(ids$);
      calling.unsubscribe();
      const joined = firstValueFrom(
        client.task$(id, { onProgress: ({ percent }) => percents$.next(percent) }),
      );
      const followed = call(client);
      expect(await until(percents$)).to.equal(40);
      gate$.next('7');
      expect([await joined, await followed, await firstValueFrom(client.task$(id))]).to.deep.equal([
        '7',
        '7',
        '7',
      ]);
      expect((await failureOf(firstValueFrom(client.task$('none')))).code).to.equal(-32003);
    });

    it('reads by name or URI, and watches until the resource is withdrawn', async () => {
      const count$ = new BehaviorSubject('1');
      const app = appOf(
        resource({ name: 'order', uri: 'orders://{id}', readFor: ({ params }) => params }),
        resource({ name: 'todos://all', mimeType: 'image/png', read: () => png() }),
      );
      const live = app.register(resource({ name: 'count', source: count$ }));
      const client = await clientOf(app);
      const read = (name) => firstValueFrom(client.read$(name));
      expect(await Promise.all(['count', 'orders://7', 'todos://all'].map(read))).to.deep.equal([
        '1',
        { id: '7' },
        PICTURE,
      ]);
      expect((await failureOf(read('none'))).code).to.equal(-32003);
      const next = (value) =>
        queueMicrotask(() => (value === '1' ? count$.next('2') : live.unsubscribe()));
      expect(await lastValueFrom(client.watch$('count').pipe(tap(next), toArray()))).to.deep.equal([
        '1',
        '2',
      ]);
    });

    it('fails a watch whose source fails, or tells its onStale and goes on', async () => {
      const source$ = new BehaviorSubject(1);
      const client = await clientOf(appOf(resource({ name: 'live', source: source$ })));
      const [values$, reasons$] = [new ReplaySubject(), new ReplaySubject<string>()];
      const failure = failureOf(
        lastValueFrom(client.watch$('live').pipe(tap((value) => values$.next(value)))),
      );
      const watching = owned(
        client
          .watch$('live', { onStale: (reason) => reasons$.next(reason) })
          .subscribe({ next: (value) => values$.next(value), error: noop }),
      );
      await lastValueFrom(values$.pipe(take(2)));
      source$.error(new TesseronError(-32005, 'The database is down'));
      expect((await failure).message).to.include('The database is down');
      expect(await until(reasons$)).to.include('The database is down');
      expect(watching.closed).to.be.false;
    });

    it('shows a watcher nothing of a resource that has come to need a scope', async () => {
      const app = appOf(resource({ name: 'live', source: new BehaviorSubject('open') }));
      const client = await clientOf(app);
      const seen = [];
      const restrict = () =>
        app.register(
          resource({ name: 'live', scopes: ['admin'], source: new BehaviorSubject('secret') }),
        );
      await lastValueFrom(
        client.watch$('live').pipe(tap((value) => (seen.push(value), restrict()))),
      ).catch(noop);
      expect(seen).to.deep.equal(['open']);
    });

    it('ends its calls and watches with -32010 when it is closed', async () => {
      const work$ = counted(concat(of(1), NEVER));
      const client = await clientOf(
        appOf(
          action({ name: 'run', handler: () => work$ }),
          resource({ name: 'live', source: work$, read: () => 1 }),
        ),
      );
      const failures = [call(client), lastValueFrom(client.watch$('live'))].map(failureOf);
      await work$.has(2);
      client.close();
      expect(
        (await Promise.all([...failures, failureOf(call(client))])).map(({ code }) => code),
      ).to.deep.equal([-32010, -32010, -32010]);
      await work$.has(0);
    });

    it('gives generateText its tools as they are, follows their list, and cancels on an abort', async () => {
      const work$ = counted(NEVER);
      const app = appWith(({ n }) => (n === 0 ? work$ : { doubled: n * 2 }), {
        description: 'Doubles',
        input: z.object({ n: z.int() }),
        task: true,
      });
      const client = await clientOf(app);
      const tools: any = await firstValueFrom(client.tools$);
      const modelCalling = (n) =>
        new MockLanguageModelV3({
          doGenerate: async () =>
            ({
              content: [
                {
                  type: 'tool-call',
                  toolCallId: '1',
                  toolName: 'run',
                  input: JSON.stringify({ n }),
                },
              ],
              finishReason: { unified: 'tool-calls' },
              usage: { inputTokens: {}, outputTokens: {} },
              warnings: [],
            }) as any,
        });
      const model = modelCalling(2);
      const { toolResults } = await generateText({
        model,
        prompt: 'Go',
        tools,
        stopWhen: stepCountIs(1),
      });
      expect(toolResults[0].output).to.deep.equal({ doubled: 4 });
      const [shown, ...others]: any = model.doGenerateCalls[0].tools;
      expect([shown.description, shown.inputSchema.required, others]).to.deep.equal([
        'Doubles',
        ['n'],
        [],
      ]);

      const abort = new AbortController();
      generateText({
        model: modelCalling(0),
        prompt: 'Go',
        tools,
        abortSignal: abort.signal,
      }).catch(noop);
      await work$.has(1);
      abort.abort();
      await work$.has(0);

      const register = (_, index) =>
        index === 0 && queueMicrotask(() => app.register(action({ name: 'late', handler: noop })));
      expect(
        await until(
          client.tools$.pipe(map((set, index) => (register(set, index), set))),
          (set) => 'late' in set,
        ),
      ).to.have.keys('run', 'late');
    });
  });
