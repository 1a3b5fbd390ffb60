import { join } from 'node:path';

import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as OldClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as OldTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { expect } from 'chai';
import { filter, firstValueFrom, ReplaySubject, Subject } from 'rxjs';
import { CLI } from './bundled.js';
import { afterTest, scratchDir } from './cleanup.js';
import { startHost } from './sockets.js';

export { CLI };
export const CLIENTS = ['sdk 1', 'client 2, legacy', 'client 2, modern'];

export const instancesIn = (home) => join(home, '.tesseron', 'instances');
export const textOf = (result) => result.content.map((block) => block.text ?? '').join('');

/** A real MCP client, with the gateway as its child process. Set `onSample` and `onElicit` to play the model and the user. */
export async function startAgent(
  kind = CLIENTS[1],
  {
    args = [],
    env = {},
    home = scratchDir(),
    title = 'Spec agent',
    capabilities = { sampling: {}, elicitation: { form: {} } } as any,
  } = {},
) {
  const [isOld, isModern] = [kind === CLIENTS[0], kind === CLIENTS[2]];
  const info = { name: 'spec-agent', title, version: '1.0.0' };
  const era = isModern ? { versionNegotiation: { mode: { pin: '2026-07-28' } } } : {};
  const client: any = new (isOld ? OldClient : Client)(info, { capabilities, ...era } as any);
  const transport = new (isOld ? OldTransport : StdioClientTransport)({
    command: process.execPath,
    args: [...CLI, 'gateway', ...args],
    env: { HOME: home, USERPROFILE: home, ...env },
    stderr: 'pipe',
  });
  const notifications$ = new Subject<any>();
  const warnings$ = new ReplaySubject<string>();
  const signalOf = (context) => context.signal ?? context.mcpReq.signal;
  client.fallbackNotificationHandler = async (notification) => notifications$.next(notification);
  transport.stderr.on('data', (chunk) => warnings$.next(String(chunk)));
  if (capabilities.sampling) {
    client.setRequestHandler(
      isOld ? CreateMessageRequestSchema : 'sampling/createMessage',
      async ({ params }) => ({
        model: 'scripted',
        role: 'assistant',
        content: {
          type: 'text',
          text: await agent.onSample(params.messages[0].content.text, params),
        },
      }),
    );
  }
  if (capabilities.elicitation) {
    client.setRequestHandler(
      isOld ? ElicitRequestSchema : 'elicitation/create',
      ({ params }, context) => agent.onElicit(params, signalOf(context)),
    );
  }

  const agent: any = {
    client,
    isModern,
    home,
    manifestDir: instancesIn(home),
    notifications$,
    /** The params of the next such notification. */
    next: async (name) =>
      (
        await firstValueFrom(
          notifications$.pipe(filter(({ method }) => method === `notifications/${name}`)),
        )
      ).params,
    warned: (text) => firstValueFrom(warnings$.pipe(filter((warning) => warning.includes(text)))),
    call(name, input = {}, options = {}) {
      const params = {
        name,
        arguments: input,
        ...(isModern && { _meta: { 'io.modelcontextprotocol/logLevel': 'debug' } }),
      };
      return isOld ? client.callTool(params, undefined, options) : client.callTool(params, options);
    },
    async output(name, input?, options?) {
      const result = await agent.call(name, input, options);
      expect(result.isError, textOf(result)).not.to.be.true;
      return result.structuredContent ?? textOf(result);
    },
    async failure(name, input?) {
      const result = await agent.call(name, input);
      expect(result.isError, textOf(result)).to.be.true;
      return textOf(result);
    },
    claim: (code) => agent.output('tesseron__claim_session', { code }),
    /** Hosts an app, and claims it. */
    async pair(app, options = {}) {
      const host = await startHost(app, { manifestDir: agent.manifestDir, ...options });
      await agent.claim((await host.when('unclaimed')).claimCode);
      return host;
    },
    tools: async (prefix = '') =>
      (await client.listTools()).tools.filter(({ name }) => name.startsWith(prefix)),
    /** Resolves to the function that unsubscribes. */
    async subscribe(uri) {
      if (isModern) {
        const listening = await client.listen({ resourceSubscriptions: [uri] });
        return () => listening.close();
      }
      await client.subscribeResource({ uri });
      return () => client.unsubscribeResource({ uri });
    },
  };
  await client.connect(transport);
  if (isModern) await client.listen({ toolsListChanged: true, resourcesListChanged: true });
  return agent;
}

/** An agent that is closed after the test. */
export async function agentWith(options = {}, kind?) {
  const agent = await startAgent(kind, options);
  afterTest(() => agent.client.close());
  return agent;
}
