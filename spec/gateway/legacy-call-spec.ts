import { Client } from '@modelcontextprotocol/client';
import { InMemoryTransport, Server } from '@modelcontextprotocol/server';
import { expect } from 'chai';
import { map } from 'rxjs';
import sinon from 'sinon';
import { legacyCall } from '../../lib/gateway/legacy-call.js';
import { afterTest } from '../support/cleanup.js';

const question = {
  method: 'elicitation/create',
  params: { message: '?', requestedSchema: { type: 'object', properties: {} } },
};
const asking: any = (line) =>
  line.ask(question).pipe(map(({ action }) => ({ content: [{ type: 'text', text: action }] })));

describe("a legacy client's call", () => {
  it("keeps its question open past the SDK's 60 s", async () => {
    const info = { name: 'spec', version: '1.0.0' };
    const server = new Server(info, { capabilities: { tools: {} } });
    const client = new Client(info, { capabilities: { elicitation: { form: {} } } });
    const [near, far] = InMemoryTransport.createLinkedPair();
    server.setRequestHandler('tools/call', (_, request) => legacyCall(server, request, asking));
    await Promise.all([server.connect(near), client.connect(far)]);
    afterTest(() => client.close());

    const clock = sinon.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    afterTest(() => clock.restore());
    client.setRequestHandler(
      'elicitation/create',
      () => (clock.tick(600_000), { action: 'accept' }),
    );
    const { content } = await client.callTool({ name: 'ask' }, { timeout: 3_600_000 });
    expect(content).to.deep.equal([{ type: 'text', text: 'accept' }]);
  });
});
