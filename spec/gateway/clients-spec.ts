import { once } from 'node:events';
import { expect } from 'chai';
import { forkJoin, NEVER, of, Subject, tap } from 'rxjs';
import sinon from 'sinon';
import { action, resource, TesseronError } from 'tesseron-rx';
import { createPromptsApp } from '../../samples/prompts/app.js';
import { createTodoApp } from '../../samples/todo/app.js';
import { TodoStore } from '../../samples/todo/store.js';
import { appOf, appWith, failureOf, until } from '../support/apps.js';
import { afterTest } from '../support/cleanup.js';
import { CLIENTS, startAgent } from '../support/mcp-clients.js';

const settled = (app) => until(app.events$, ({ type }) => type === 'settled') as Promise<any>;

for (const kind of CLIENTS) {
  describe(`the gateway under ${kind}`, () => {
    let agent, store;
    const pairTodo = async (options?) =>
      (await agent.pair(createTodoApp((store = new TodoStore(5))), options)).app;

    before(async () => (agent = await startAgent(kind)));
    after(() => agent.client.close());

    it('lists actions as tools with their hints, and tells the app who claimed it', async () => {
      const host = await agent.pair(createTodoApp(), { transport: 'uds' });
      const tools = Object.fromEntries(
        (await agent.tools('todo__')).map((tool) => [tool.name, tool]),
      );
      expect(Object.keys(tools)).to.have.length(8);
      expect(tools.todo__listTodos.annotations).to.deep.equal({ readOnlyHint: true });
      expect(tools.todo__deleteTodo).to.deep.include({
        description: 'Delete one todo',
        annotations: { destructiveHint: true },
      });
      expect(await host.when('claimed')).to.deep.nested.include({
        agent: { id: 'spec-agent', name: 'Spec agent' },
        'capabilities.sampling': true,
      });
    });

    // A modern client throws at its own caller instead, and the gateway never hears of the answer.
    if (kind !== CLIENTS[2]) {
      it('takes an unreadable answer to a confirmation as a no', async () => {
        await agent.pair(appWith((_, ctx) => ctx.confirm$('?')));
        agent.onElicit = () => ({ action: 'maybe' });
        expect(await agent.output('test__run')).to.deep.equal({
          result: false,
          'tesseron/note':
            'The user could not be asked to confirm, so the action took that for a no.',
        });
      });
    }

    it('imports with progress, up to the last report', async () => {
      await pairTodo({ claim: 'gateway' });
      const onprogress = sinon.spy();
      const result = await agent.call('todo__importTodos', { items: ['a', 'b'] }, { onprogress });
      expect(result).to.deep.include({
        content: [{ type: 'text', text: '{"added":2}' }],
        structuredContent: { added: 2 },
      });
      expect(onprogress.args.map(([{ progress, message }]) => [progress, message])).to.deep.equal([
        [50, '1/2 imported'],
        [100, '2/2 imported'],
      ]);
    });

    it('makes progress rise strictly, and keeps an update that is only a message', async () => {
      await agent.pair(
        appWith((_, { progress }) =>
          [{ message: 'a' }, { percent: 50 }, { percent: 30 }, { message: 'b' }].forEach(progress),
        ),
      );
      const updates = [];
      await agent.output('test__run', {}, { onprogress: (update) => updates.push(update) });
      expect(updates.map(({ progress, message }) => [Math.floor(progress), message])).to.deep.equal(
        [
          [0, 'a'],
          [50, undefined],
          [50, undefined],
          [50, 'b'],
        ],
      );
      expect(new Set(updates.map(({ progress }) => progress)).size).to.equal(4);
    });

    it('cancels an import, which stops writing', async () => {
      const outcome = settled(await pairTodo());
      const cancel = new AbortController();
      await failureOf(
        agent.call(
          'todo__importTodos',
          { items: Array(100).fill('a') },
          { signal: cancel.signal, onprogress: () => cancel.abort() },
        ),
      );
      expect((await outcome).outcome).to.equal('cancelled');
      expect(store.todos.length).to.be.below(100);
    });

    it('confirms, and runs the handler once for each call', async () => {
      const events = [];
      (await pairTodo()).events$.subscribe(({ type }) => events.push(type));
      store.toggle(store.add('Milk').id);
      for (const [action, removed] of [
        ['decline', 0],
        ['cancel', 0],
        ['accept', 1],
      ]) {
        agent.onElicit = sinon.fake.returns({ action });
        const { 'tesseron/note': note = '', ...output } =
          await agent.output('todo__clearCompleted');
        expect([output, note.includes('The user declined')]).to.deep.equal([
          { removed },
          action !== 'accept',
        ]);
        expect(agent.onElicit.args.map(([{ message }]) => message)).to.deep.equal([
          'Delete 1 finished todo?',
        ]);
      }
      expect(events.filter((type) => type === 'started')).to.have.length(3);
    });

    it('fills in a form', async () => {
      await pairTodo();
      agent.onElicit = ({ requestedSchema }) => ({
        action: 'accept',
        content: { text: requestedSchema.properties.text.description },
      });
      expect(
        (await agent.output('todo__renameTodo', { id: store.add('Milk').id })).todo.text,
      ).to.equal('The new text');
    });

    it('shows the sampling schema to the model', async () => {
      await pairTodo();
      agent.onSample = sinon.fake.returns('```json\n{"items":["Pack"]}\n```');
      expect(await agent.output('todo__suggestTodos', { goal: 'travel' })).to.deep.equal({
        items: ['Pack'],
        source: 'model',
      });
      expect(agent.onSample.firstCall.args[0]).to.include('"maxItems":5');
    });

    it('logs, samples and confirms strictly in the prompts app', async () => {
      await agent.pair(createPromptsApp());
      const logged = agent.next('message');
      agent.onSample = (prompt, { maxTokens }) => `${maxTokens}: ${prompt}`;
      expect(
        await agent.output('prompts__testPrompt', { name: 'summarize', variables: { text: 'x' } }),
      ).to.deep.equal({
        reply: '400: Summarize in one sentence: x',
      });
      expect(await logged).to.deep.include({
        level: 'info',
        logger: 'prompts',
        data: { message: 'Testing "summarize"', meta: { characters: 28 } },
      });
      for (const [content, deleted] of [
        [{}, false],
        [{ confirmed: true }, true],
      ]) {
        agent.onElicit = () => ({ action: 'accept', content });
        expect(await agent.output('prompts__deletePrompt', { name: 'summarize' })).to.include({
          deleted,
        });
      }
    });

    it('sends warn as warning', async () => {
      await agent.pair(appWith((_, { log }) => log('Careful', { level: 'warn' })));
      const [logged] = await Promise.all([agent.next('message'), agent.output('test__run')]);
      expect(logged).to.include({ level: 'warning', data: 'Careful' });
    });

    it('reads a resource, and follows it until unsubscribed', async () => {
      const source = new Subject();
      const [subscribed, released] = [new Subject<void>(), new Subject<void>()];
      const uri = 'tesseron://test/state';
      await agent.pair(
        appOf(
          resource({
            name: 'state',
            read: () => [1],
            source: source.pipe(
              tap({ subscribe: () => subscribed.next(), finalize: () => released.next() }),
            ),
          }),
        ),
      );
      expect((await agent.client.readResource({ uri })).contents).to.deep.equal([
        { uri, mimeType: 'application/json', text: '[1]' },
      ]);
      const [, unsubscribe] = await Promise.all([until(subscribed), agent.subscribe(uri)]);
      const updated = agent.next('resources/updated');
      source.next(2);
      expect(await updated).to.include({ uri });
      await Promise.all([until(released), unsubscribe()]);
    });

    it('carries any resource name through its URI', async () => {
      const names = ['todos://all', 'a b/c?d#e', '100%', '%41', 'A', '..', 'é😀', '\ud800'];
      await agent.pair(appOf(...names.map((name, index) => resource({ name, read: () => index }))));
      const { resources } = await agent.client.listResources();
      const reads = await Promise.all(
        resources.map(({ uri }) => agent.client.readResource({ uri: new URL(uri).href })),
      );
      expect(reads.map(({ contents }) => Number(contents[0].text))).to.deep.equal([
        ...names.keys(),
      ]);
      expect((await agent.client.listResourceTemplates()).resourceTemplates).to.be.empty;
    });

    it('announces late and withdrawn offers', async () => {
      const { app } = await agent.pair(appOf());
      await agent.tools();
      const changes = () =>
        Promise.all([agent.next('tools/list_changed'), agent.next('resources/list_changed')]);
      const counts = async () => [
        (await agent.tools('test__')).length,
        (await agent.client.listResources()).resources.length,
      ];
      const [, registration] = await Promise.all([
        changes(),
        app.register(
          action({ name: 'late', handler: () => 1 }),
          resource({ name: 'late', source: of(1) }),
        ),
      ]);
      expect(await counts()).to.deep.equal([1, 1]);
      await Promise.all([changes(), registration.unsubscribe()]);
      expect(await counts()).to.deep.equal([0, 0]);
    });

    it("shows an app's error with its code, message and data", async () => {
      await agent.pair(
        appWith(() => Promise.reject(new TesseronError(-32002, 'Too slow', { tries: 3 }))),
      );
      expect(await agent.failure('test__run')).to.equal('Timeout (-32002): Too slow\n{"tries":3}');
    });

    it('fails a call at once when its host drops', async () => {
      const host = await agent.pair(appWith(() => NEVER));
      host.app.events$.subscribe(() => host.subscription.unsubscribe());
      expect(await agent.failure('test__run')).to.include('-32010');
    });

    it('adapts a form that MCP would reject, or fails it with -32602', async () => {
      await agent.pair(
        appWith(({ properties }, ctx) =>
          ctx.elicit$('?', { jsonSchema: { type: 'object', properties } }),
        ),
      );
      agent.onElicit = sinon.fake.returns({ action: 'accept', content: {} });
      await agent.output('test__run', {
        properties: {
          a: {},
          b: { type: ['number', 'null'], default: null },
          c: { type: 'string', format: 'uuid' },
        },
      });
      expect(agent.onElicit.firstCall.args[0].requestedSchema.properties).to.deep.equal({
        a: { type: 'string' },
        b: { type: 'number' },
        c: { type: 'string' },
      });
      expect(await agent.output('test__run')).to.deep.equal({});
      expect(
        await agent.failure('test__run', {
          properties: { a: { type: 'string', minLength: 'two' } },
        }),
      ).to.include('-32602');
    });

    it('ends a question with its invocation', async () => {
      const { app } = await agent.pair(appWith((_, ctx) => ctx.confirm$('?', { timeoutMs: 200 })));
      let withdrawn;
      // A modern client cannot be told: it learns when it comes back with its answer.
      const timedOut = settled(app);
      agent.onElicit = (_, signal) =>
        (withdrawn = agent.isModern ? timedOut : once(signal, 'abort')).then(() => ({
          action: 'accept',
        }));
      expect(await agent.failure('test__run')).to.include(
        'Timeout (-32002): run timed out: the user had not answered within 200 ms',
      );
      await withdrawn;
    });

    it('does not count parallel sampling requests as nested', async () => {
      await agent.pair(
        appWith((_, ctx) => forkJoin([...'abcde'].map((text) => ctx.sample$(text)))),
      );
      agent.onSample = (text) => text;
      expect(await agent.output('test__run')).to.deep.equal({ result: [...'abcde'] });
    });

    // A modern client is refused only at depth 10, after a wait at each level: see spec/mcp.
    if (kind !== CLIENTS[2]) {
      it('refuses the fourth level of sampling', async () => {
        await agent.pair(appWith((_, ctx) => ctx.sample$('?')));
        const answers = [];
        agent.onSample = async () => answers.push(await agent.call('test__run')) && 'done';
        await agent.output('test__run');
        expect(answers.map(({ isError }) => isError === true)).to.deep.equal([true, false, false]);
        expect(answers[0].content[0].text).to.match(/-32008.*\n{"depth":4,"max":3}/);
      });
    }

    it('tells the app what a plain client cannot do', async () => {
      const plain = await startAgent(kind, { capabilities: {} });
      afterTest(() => plain.client.close());
      await plain.pair(createTodoApp((store = new TodoStore())));
      store.toggle(store.add('Milk').id);
      expect(await plain.output('todo__suggestTodos', { goal: 'rest' })).to.include({
        source: 'template',
      });
      expect(await plain.output('todo__clearCompleted')).to.deep.equal({
        removed: 0,
        'tesseron/note':
          'The user could not be asked to confirm, so the action took that for a no.',
      });
      expect(await plain.failure('todo__renameTodo', { id: 1 })).to.include('-32007');
    });
  });
}
