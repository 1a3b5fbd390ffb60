import { firstValueFrom } from 'rxjs';
import * as z from 'zod';
import type { BuiltInTool } from '../mcp/settings.js';
import { actionInput } from './action-input.js';
import type { ClaimedApps } from './claimed-apps.js';
import { describeApp, describeClaim } from './describe-app.js';
import { guidanceFor } from './guidance.js';
import { metaTool } from './meta-tool.js';
import type { Pairing } from './pairing.js';
import type { ToolSurface } from './settings.js';

/** Agents list their tools again when told to, but do not wait for that before the next turn. */
const RELISTING_MS = 150;

const appId = z.string().describe('The id of a claimed app');

const claimSession = (surface: ToolSurface, pairing: () => Promise<Pairing>): BuiltInTool =>
  metaTool({
    name: 'claim_session',
    description:
      'Connect to a running app with the claim code that it shows to the user. Ask the user for the code; never guess one.',
    readOnly: false,
    input: z.object({ code: z.string().describe('Six letters and digits, as the user gave them') }),
    async run({ code }, context) {
      const app = await (await pairing()).claim(code);
      const output = describeClaim(app, context, guidanceFor(surface));
      return { output, relistingMs: surface === 'meta' ? undefined : RELISTING_MS };
    },
  });

const listPendingClaims = (pairing: () => Promise<Pairing>): BuiltInTool =>
  metaTool({
    name: 'list_pending_claims',
    description: 'List the running apps that await a claim. Only the user can give their codes.',
    readOnly: true,
    input: z.object({}),
    run: async () => ({ output: { pending: await (await pairing()).pending() } }),
  });

const listActions = (apps: ClaimedApps): BuiltInTool =>
  metaTool({
    name: 'list_actions',
    description:
      'List the actions and resources that the claimed apps offer now, with their input schemas.',
    readOnly: true,
    input: z.object({
      app_id: z.string().optional().describe('Only this app'),
      action: z.string().optional().describe('Only the action of this name'),
    }),
    run({ app_id, action }, context) {
      const wanted = app_id ? [apps.get(app_id)] : [...apps.current.values()];
      const described = wanted.map((app) => describeApp(app, context));
      if (!action) return { output: { apps: described } };
      const found = described
        .map(({ resources, actions, ...info }) => ({
          ...info,
          actions: actions.filter(({ name, tool }) => name === action || tool === action),
        }))
        .filter(({ actions }) => actions.length > 0);
      if (found.length > 0) return { output: { apps: found } };
      throw new Error('No action has that name. Leave out "action" to list them all.');
    },
  });

const invokeAction = (apps: ClaimedApps): BuiltInTool =>
  metaTool({
    name: 'invoke_action',
    description: "Call an action of a claimed app, also when that action's own tool is not listed.",
    readOnly: false,
    input: z.object({
      app_id: appId,
      action: z.string().describe("The action's name"),
      args: z.looseObject({}).default({}).describe("The action's input"),
    }),
    run({ app_id, action, args }, context, strays) {
      const app = apps.get(app_id);
      const descriptor =
        app.actions.get(action) ??
        context.toolsOf(app).find(({ tool }) => tool.name === action)?.action;
      const input = actionInput(args, strays, descriptor?.inputSchema);
      return { app, name: descriptor?.name ?? action, input };
    },
  });

const readResource = (apps: ClaimedApps): BuiltInTool =>
  metaTool({
    name: 'read_resource',
    description: 'Read the current value of a resource of a claimed app.',
    readOnly: true,
    input: z.object({ app_id: appId, name: z.string().describe("The resource's name") }),
    run: async ({ app_id, name }) => ({
      output: await firstValueFrom(apps.get(app_id).read$(name)),
    }),
  });

export function metaTools(
  surface: ToolSurface,
  apps: ClaimedApps,
  pairing: () => Promise<Pairing>,
): BuiltInTool[] {
  const claim = claimSession(surface, pairing);
  if (surface === 'dynamic') return [claim];
  return [
    claim,
    listPendingClaims(pairing),
    listActions(apps),
    invokeAction(apps),
    readResource(apps),
  ];
}
