import { once } from 'node:events';
import { expect } from 'chai';
import { NEVER, of, Subject } from 'rxjs';
import * as z from 'zod';
import { action, createApp, prompt, resource, TesseronError } from 'tesseron-rx';
import { appOf, appWith, failureOf, until } from '../support/apps.js';
import {
  CLIENTS,
  connect,
  connectStdio,
  counted,
  MODERN,
  OLD,
  serve,
  settled,
  started,
  textOf,
} from './support.js';

const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';

const WAYS = {
  HTTP: async (kind, app, options?) => connect(kind, (await serve(app)).url, options),
  stdio: connectStdio,
};

for (const [way, agentFor] of Object.entries(WAYS))
  for (const kind of CLIENTS)
    describe(`an app's own MCP server, by ${way} under ${kind}`, () => {
      const agentOf = (app, options?) => agentFor(kind, app, options);

      it('lists plain names and no claim tools, and tells the handler who calls', async () => {
        const agent = await agentOf(appWith((_, ctx) => ctx.agent));
        const paging = way === 'HTTP' ? ['tesseron__read_result'] : [];
        expect(await agent.toolNames()).to.deep.equal(['run', ...paging]);
        expect((await agent.call('run')).structuredContent).to.deep.equal({
          id: 'spec-agent',
          name: 'Spec agent',
        });
      });

      it('gives its description as instructions, with no half of an emoji', async () => {
        const description = 'Sells 😀'.slice(0, -1);
        const { client } = await agentOf(createApp({ id: 'shop', name: 'Shop', description }));
        expect(client.getInstructions()).to.equal('Sells \uFFFD');
      });

      it('answers an unknown tool with -32602, and says what to do', async () => {
        const error = await failureOf((await agentOf(appOf())).call('nope'));
        expect(error.code).to.equal(-32602);
        expect(error.message).to.include('There is no tool nope. List the tools again');
      });

      it('repairs input, maps names back, and names what it ignored', async () => {
        const input = z.object({ $top: z.number(), note: z.string().optional() });
        const agent = await agentOf(appWith((given) => given, { input }));
        const [top] = Object.keys((await agent.client.listTools()).tools[0].inputSchema.properties);
        const { content } = await agent.call('run', { [top]: '6', note: null, limt: 1 });
        expect(content[0].text).to.equal('{"$top":6}');
        expect(content[1].text).to.include('limt');
        expect(await agent.failure('run', { [top]: '12abc' })).to.include('-32004');
      });

      it('takes a call that has no arguments at all', async () => {
        const agent = await agentOf(appWith((input) => input));
        expect(textOf(await agent.client.callTool({ name: 'run' }))).to.equal('{}');
      });

      it('reports rising progress and logs', async () => {
        const agent = await agentOf(
          appWith((_, { progress, log }) => {
            [{ percent: 50 }, { percent: 30, message: '\ud83d' }, { percent: 100 }].map(progress);
            log('Careful', { level: 'warn' });
          }),
        );
        const updates = [];
        await agent.text('run', {}, { onprogress: (update) => updates.push(update) });
        expect(updates.map(({ progress, message }) => [progress, message])).to.deep.equal([
          [50, undefined],
          [50.000001, '\ufffd'],
          [100, undefined],
        ]);
        expect(await agent.hears('message')).to.include({ level: 'warning', data: 'Careful' });
      });

      it('asks the user and the model in one run of the handler', async () => {
        let runs = 0;
        const agent = await agentOf(
          appWith(async (_, ctx) => {
            runs++;
            const form = z.object({ tags: z.array(z.enum(['a', 'b'])) });
            const { tags } = await ctx.elicitAs(form, 'Which?');
            return [tags, await ctx.sample('Say hello'), await ctx.confirm('Sure?')];
          }),
        );
        agent.onElicit = ({ message }) =>
          message === 'Sure?'
            ? { action: 'decline' }
            : { action: 'accept', content: { tags: ['b'] } };
        agent.onSample = (asked) => `${asked}!`;
        const [output, note] = (await agent.call('run')).content;
        expect([output.text, runs]).to.deep.equal(['[["b"],"Say hello!",false]', 1]);
        expect(note.text).to.include('The user declined');
      });

      it('shows a whole number in a form with only the bounds that the app gave it', async () => {
        const form = z.object({ any: z.int(), count: z.int().min(1), stars: z.int().max(5) });
        const agent = await agentOf(appWith((_, ctx) => ctx.elicitAs$(form, 'How many?')));
        let shown;
        agent.onElicit = ({ requestedSchema }) => {
          shown = requestedSchema.properties;
          return { action: 'decline' };
        };
        await agent.call('run');
        expect(shown).to.deep.equal({
          any: { type: 'integer' },
          count: { type: 'integer', minimum: 1 },
          stars: { type: 'integer', maximum: 5 },
        });
      });

      it('cancels', async () => {
        const app = appWith(() => NEVER);
        const agent = await agentOf(app);
        const [outcome, cancel] = [settled(app), new AbortController()];
        void started(app).then(() => cancel.abort());
        await failureOf(agent.call('run', {}, { signal: cancel.signal }));
        expect((await outcome).outcome).to.equal('cancelled');
      });

      it('ends a question with its call, and says that the user had not answered', async () => {
        const app = appWith((_, ctx) => ctx.confirm$('?', { timeoutMs: 100 }));
        const agent = await agentOf(app);
        const timedOut = settled(app);
        let withdrawn;
        agent.onElicit = (_, signal) =>
          (withdrawn = kind === MODERN ? timedOut : once(signal, 'abort')).then(() => ({
            action: 'accept',
          }));
        expect(await agent.failure('run')).to.match(/-32002.*not answered/s);
        await withdrawn;
      });

      it('says what a plain client lacks', async () => {
        const app = appWith((_, ctx) => ctx.sample$('?'));
        const agent = await agentOf(app, { capabilities: {} });
        if (kind === MODERN) expect((await failureOf(agent.call('run'))).code).to.equal(-32021);
        else expect(await agent.failure('run')).to.include('-32006');
      });

      it('serves JSON, text, bytes and templates', async () => {
        const agent = await agentOf(
          appOf(
            resource({ name: 'state', read: () => 'a' }),
            resource({
              name: 'notes',
              uri: 'x://notes',
              mimeType: 'text/markdown',
              read: () => '# a',
            }),
            resource({ name: 'logo', mimeType: 'image/png', read: () => Uint8Array.of(1, 2) }),
            resource({ name: 'order', uri: 'orders://{id}', readFor: ({ params }) => params }),
          ),
        );
        const { resources } = await agent.client.listResources();
        expect(await Promise.all(resources.map(({ uri }) => agent.read(uri)))).to.deep.equal([
          { uri: 'tesseron://test/state', mimeType: 'application/json', text: '"a"' },
          { uri: 'x://notes', mimeType: 'text/markdown', text: '# a' },
          { uri: 'tesseron://test/logo', mimeType: 'image/png', blob: 'AQI=' },
        ]);
        const { resourceTemplates } = await agent.client.listResourceTemplates();
        expect(resourceTemplates.map(({ uriTemplate }) => uriTemplate)).to.deep.equal([
          'orders://{id}',
        ]);
        expect((await agent.read('orders://a%20b')).text).to.equal('{"id":"a b"}');
        // The newer client gives its callers the code of 2026 in both eras.
        expect((await failureOf(agent.read('x://none'))).code).to.equal(
          kind === OLD ? -32002 : -32602,
        );
      });

      it("follows a template's source until unsubscribed", async () => {
        const values$ = new Subject();
        const source$ = counted(values$);
        const agent = await agentOf(
          appOf(resource({ name: 'order', uri: 'orders://{id}', sourceFor: () => source$ })),
        );
        const unsubscribe = await agent.subscribe('orders://7');
        await source$.has(1);
        values$.next(1);
        expect(await agent.hears('resources/updated')).to.include({ uri: 'orders://7' });
        await Promise.all([source$.has(0), unsubscribe()]);
      });

      it('announces each list once for a burst of changes', async () => {
        const app = appOf();
        const agent = await agentOf(app);
        await agent.listen();
        for (let n = 0; n < 200; n++)
          app.register(
            action({ name: `a${n}`, handler: () => n }),
            resource({ name: `r${n}`, source: of(n) }),
            prompt({ name: `p${n}`, handler: () => 'x' }),
          );
        const lists = ['tools', 'resources', 'prompts'];
        await Promise.all(lists.map((list) => agent.hears(`${list}/list_changed`)));
        expect(await agent.text('a199')).to.equal('199');
        expect(agent.heard.filter(({ method }) => method.endsWith('list_changed'))).to.have.length(
          3,
        );
      });

      it('serves prompts, which may ask, and their errors', async () => {
        const agent = await agentOf(
          appOf(
            prompt({
              name: 'review',
              description: 'Review',
              input: z.object({ n: z.number().describe('How many'), tone: z.string().optional() }),
              handler: async ({ n }, ctx) => [
                { role: 'user', content: `${n + 1} ${await ctx.confirm('?')}` },
                { role: 'assistant', content: `data:image/png;base64,${PNG}` },
                { role: 'user', content: { uri: 'x://y', text: 'z' } },
              ],
            }),
            prompt({ name: 'bad', handler: () => Promise.reject(new TesseronError(-32002, 'No')) }),
          ),
        );
        agent.onElicit = () => ({ action: 'accept', content: {} });
        expect((await agent.client.listPrompts()).prompts[0].arguments).to.deep.equal([
          { name: 'n', description: 'How many', required: true },
          { name: 'tone', required: false },
        ]);
        const { messages } = await agent.client.getPrompt({
          name: 'review',
          arguments: { n: '2' },
        });
        expect(messages.map(({ content }) => content)).to.deep.equal([
          { type: 'text', text: '3 true' },
          { type: 'image', mimeType: 'image/png', data: PNG },
          { type: 'resource', resource: { uri: 'x://y', mimeType: 'text/plain', text: 'z' } },
        ]);
        const codeOf = async (name) => (await failureOf(agent.client.getPrompt({ name }))).code;
        expect(await Promise.all(['review', 'none', 'bad'].map(codeOf))).to.deep.equal([
          -32602, -32602, -32603,
        ]);
      });

      it('completes the arguments of prompts and templates, 100 at most', async () => {
        const many = (typed) => Array.from({ length: 150 }, (_, n) => `${typed}${n}`);
        const agent = await agentOf(
          appOf(
            prompt({
              name: 'p',
              complete: { a: (typed, { args }) => [typed + args.b] },
              handler: () => '',
            }),
            resource({ name: 'o', uri: 'o://{id}', readFor: () => 1, complete: { id: many } }),
          ),
        );
        const complete = async (ref, name, context?) =>
          (await agent.client.complete({ ref, argument: { name, value: 'x' }, context }))
            .completion;
        const ofPrompt = await complete({ type: 'ref/prompt', name: 'p' }, 'a', {
          arguments: { b: 'y' },
        });
        expect(ofPrompt.values).to.deep.equal(['xy']);
        expect(await complete({ type: 'ref/resource', uri: 'o://{id}' }, 'id')).to.deep.equal({
          values: many('x').slice(0, 100),
          total: 150,
          hasMore: true,
        });
      });

      it('leaves nothing open when the client closes', async () => {
        const source$ = counted(NEVER);
        const app = appOf(
          action({ name: 'run', handler: () => source$ }),
          resource({ name: 'live', source: source$ }),
        );
        const agent = await agentOf(app);
        await agent.subscribe('tesseron://test/live');
        const call = failureOf(agent.call('run'));
        await until(source$.count$, (count) => count === 2);
        const outcome = settled(app);
        await Promise.all([agent.client.close(), call, source$.has(0)]);
        // Over HTTP, closing the connection is how a 2026 client cancels.
        const isCancel = way === 'HTTP' && kind === MODERN;
        expect((await outcome).outcome).to.equal(isCancel ? 'cancelled' : 'closed');
      });
    });
