import { expect } from 'chai';
import sinon from 'sinon';
import { action, resource } from 'tesseron-rx';
import * as z from 'zod';
import { appOf, appWith, failureOf } from '../support/apps.js';
import { CLIENTS, startAgent } from '../support/mcp-clients.js';
import { startHost } from '../support/sockets.js';

const search = z.strictObject({ word: z.string().optional(), limit: z.number().optional() });

const many = (count, name = (n) => `createInvoice${n}`) =>
  Array.from({ length: count }, (_, n) =>
    action({ name: name(n), description: '"'.repeat(300), input: search, handler: () => n }),
  );

for (const kind of CLIENTS) {
  describe(`the gateway's own tools under ${kind}`, () => {
    let agent;
    before(async () => (agent = await startAgent(kind)));
    after(() => agent.client.close());

    async function claim(app) {
      const { claimCode } = await startHost(app, { manifestDir: agent.manifestDir });
      return agent.call('tesseron__claim_session', { code: claimCode, wait_for_previous: true });
    }
    const invoking = (fields) => ({ app_id: 'test', action: 'run', ...fields });

    it('are named in the first 250 characters of the instructions', () => {
      expect(agent.client.getInstructions().slice(0, 250))
        .to.include('tesseron__claim_session')
        .and.include('tesseron__invoke_action');
    });

    it('answer a claim only once the client could list the new tools', async () => {
      const order = [];
      const relisted = agent.next('tools/list_changed').then(() => order.push('announced'));
      const { structuredContent } = await claim(appWith(() => 1, { input: search }));
      order.push('claimed');
      await relisted;
      expect(order).to.deep.equal(['announced', 'claimed']);
      expect(structuredContent.next).to.include('tesseron__invoke_action');
      expect(structuredContent).to.nested.include({
        'claimed.actions[0].tool': 'test__run',
        'claimed.actions[0].inputSchema.properties.limit.type': 'number',
      });
    });

    it('outline a large app in the claim, and give any action in full on request', async () => {
      const result = await claim(appOf(...many(117)));
      expect(JSON.stringify(result).length).to.be.below(8000);
      expect(result.structuredContent.claimed.actions).to.have.length(117);
      expect(result.structuredContent.next).to.include('tesseron__list_actions');
      const { apps } = await agent.output('tesseron__list_actions', { action: 'createInvoice7' });
      expect(apps[0].actions.map(({ tool }) => tool)).to.deep.equal(['test__createInvoice7']);
      expect(apps[0].actions[0].inputSchema.properties).to.have.keys('word', 'limit');
      expect(await agent.failure('tesseron__list_actions', { action: 'none' })).to.include(
        'No action has that name',
      );
    });

    it('keep a claim short when not even the names fit', async () => {
      const resources = many(400).map(({ name }) => resource({ name, read: () => 1 }));
      const result = await claim(appOf(...many(400, (n) => `${'x'.repeat(50)}${n}`), ...resources));
      expect(JSON.stringify(result).length).to.be.below(8000);
      expect(result.structuredContent.claimed).to.include({
        action_count: 400,
        resource_count: 400,
      });
      expect(result.structuredContent.claimed.actions).not.to.be.empty;
    });

    it("find an action's input wherever a model has put it, and repair it", async () => {
      await agent.pair(appWith((input) => input, { input: search }));
      for (const fields of [
        { args: { limit: '3' } },
        { args: '{"limit":3}', wait_for_previous: false },
        { args: { limit: 3, word: null, wait_for_previous: true } },
        { arguments: { limit: 3 } },
        { input: { limit: 3 }, args: {} },
        { limit: 3, args: null },
        { action: 'test__run', args: { limit: 3 } },
      ]) {
        const output = await agent.output('tesseron__invoke_action', invoking(fields));
        expect(output, JSON.stringify(fields)).to.deep.equal({ limit: 3 });
      }
    });

    it('take `input` for a field of an action that has one', async () => {
      await agent.pair(appWith((input) => input, { input: z.object({ input: z.any() }) }));
      const fields = { input: { a: 1 } };
      expect(await agent.output('tesseron__invoke_action', invoking(fields))).to.deep.equal(fields);
    });

    it('refuse an input that has no one reading, name `args`, and run nothing', async () => {
      const handler = sinon.spy();
      await agent.pair(appWith(handler, { input: search }));
      for (const fields of [
        { limt: 3 },
        { params: { limit: 3 } },
        { arguments: 'limit=3' },
        { args: 'limit=3' },
        { args: { word: 'a' }, limit: 3 },
        { arguments: { limit: 3 }, input: { limit: 4 } },
      ]) {
        const failure = await agent.failure('tesseron__invoke_action', invoking(fields));
        expect(failure).to.include('-32004').and.include('args');
      }
      expect(handler.called).to.be.false;
    });

    it('leave an unknown tool to -32602, which says what to do', async () => {
      const { code, message } = await failureOf(agent.call('shop__search'));
      expect(code).to.equal(-32602);
      expect(message).to.match(/shop__search.*tesseron__list_actions.*tesseron__claim_session/);
    });
  });
}
