import { expect } from 'chai';
import sinon from 'sinon';
import { toolResult } from 'tesseron-rx';
import * as z from 'zod';
import { appWith } from '../support/apps.js';
import { agentWith, CLIENTS, startAgent, textOf } from '../support/mcp-clients.js';

for (const kind of CLIENTS) {
  describe(`what a model meets through the gateway under ${kind}`, () => {
    let agent;
    before(
      async () => (agent = await startAgent(kind, { env: { TESSERON_RESULT_CHARS: '2000' } })),
    );
    after(() => agent.client.close());

    const pairForm = (properties) =>
      agent.pair(
        appWith((_, ctx) => ctx.elicit$('?', { jsonSchema: { type: 'object', properties } })),
      );
    const answerWith = (content) =>
      (agent.onElicit = sinon.fake.returns({ action: 'accept', content }));

    it('is a result cut at TESSERON_RESULT_CHARS, whose link and pages give the whole', async () => {
      const output = { rows: Array.from({ length: 1000 }, (_, n) => n) };
      await agent.pair(appWith(() => output));
      const result = await agent.call('test__run');
      expect(result).not.to.have.property('structuredContent');
      expect(textOf(result)).to.include('tesseron__read_result').and.not.include('998,999');
      const { uri } = result.content.find(({ type }) => type === 'resource_link');
      const { contents } = await agent.client.readResource({ uri });
      expect(JSON.parse(contents[0].text)).to.deep.equal(output);
      expect(await agent.output('tesseron__read_result', { uri, offset: 3000 })).to.include(
        '999]}',
      );
    });

    it("is an action's title, hints, meta, output schema and own result", async () => {
      const own = {
        content: [{ type: 'text' as const, text: 'Paid' }],
        structuredContent: { n: 1 },
      };
      const settings = {
        name: 'pay',
        title: 'Pay',
        meta: { a: 1 },
        annotations: { idempotent: true },
        output: z.object({ n: z.number() }),
        publishOutput: true,
      };
      await agent.pair(
        appWith(({ poses }) => (poses ? { ...own, n: 2 } : toolResult(own)), settings),
      );
      const [tool] = await agent.tools('test__pay');
      expect(tool).to.deep.include({
        title: 'Pay',
        _meta: { a: 1 },
        annotations: { idempotentHint: true },
      });
      expect(tool.outputSchema.properties).to.have.keys('n');
      expect(await agent.call('test__pay')).to.deep.include(own);
      expect(await agent.output('test__pay', { poses: true })).to.deep.equal({ n: 2 });
    });

    it('is structure only beside text that would parse as JSON', async () => {
      await agent.pair(appWith(({ output }) => output));
      for (const output of [0, [1], null, '123']) {
        const { structuredContent } = await agent.call('test__run', { output });
        expect(structuredContent).to.deep.equal({ result: output });
      }
      expect(await agent.call('test__run', { output: 'words' })).not.to.have.property(
        'structuredContent',
      );
    });

    it('is a schema with legal names, and input that is repaired against it', async () => {
      const input = z.object({ $top: z.int(), exact: z.boolean(), code: z.string() });
      await agent.pair(appWith((given) => given, { input }));
      const [{ inputSchema }] = await agent.tools('test__run');
      const [top] = Object.keys(inputSchema.properties);
      expect(top).to.match(/^[\w.-]+$/);
      expect(JSON.stringify(inputSchema)).not.to.include('9007199254740991');
      const given = { [top]: '3', exact: 'true', code: '007' };
      const result = await agent.call('test__run', { ...given, limt: 1 });
      expect(result.content[0].text).to.equal('{"$top":3,"exact":true,"code":"007"}');
      expect(textOf(result)).to.include('limt');
      const failure = await agent.failure('test__run', { ...given, [top]: '12abc' });
      expect(failure).to.include('-32004').and.include(top);
      expect(failure).not.to.match(/Invalid input.*Invalid input/);
    });

    it("is a raw form whose answers follow JSON Schema's rules", async () => {
      await pairForm({
        email: { type: 'string', format: 'email' },
        mood: { type: 'string', maxLength: 1 },
      });
      for (const content of [{ email: 'a@b.c', mood: '😀' }, { email: 'user@localhost' }]) {
        answerWith(content);
        expect(await agent.output('test__run')).to.deep.equal(content);
      }
      for (const content of [{ email: 'nobody' }, { mood: 'ab' }]) {
        answerWith(content);
        expect(await agent.failure('test__run')).to.include('-32602');
      }
    });

    it('is a checkbox for each choice of many, whose handler gets the array', async () => {
      const form = z.object({ sizes: z.array(z.enum(['S', 'M', 'L'])) });
      await agent.pair(appWith((_, ctx) => ctx.elicitAs$(form, 'Sizes?')));
      const asked = answerWith({ 'sizes.0': true, 'sizes.1': false, 'sizes.2': true });
      expect(await agent.output('test__run')).to.deep.equal({ sizes: ['S', 'L'] });
      const { properties } = asked.firstCall.firstArg.requestedSchema;
      expect(properties['sizes.1']).to.include({ type: 'boolean', title: 'M' });
    });
  });
}

describe('a URL to confirm, through the gateway,', () => {
  it('reaches a client that opens URLs, and is false for any other', async () => {
    const url = 'https://pay.example.com/7';
    async function confirmedWith(elicitation) {
      const agent = await agentWith({ capabilities: { elicitation } });
      agent.onElicit = (params) => ({ action: params.url === url ? 'accept' : 'decline' });
      await agent.pair(appWith((_, ctx) => ctx.confirm$('Pay?', { url })));
      return (await agent.output('test__run')).result;
    }
    expect(await Promise.all([{ url: {} }, { form: {} }].map(confirmedWith))).to.deep.equal([
      true,
      false,
    ]);
  });
});
