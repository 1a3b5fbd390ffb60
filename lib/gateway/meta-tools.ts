import type { Tool } from '@modelcontextprotocol/server';
import { firstValueFrom } from 'rxjs';
import * as z from 'zod';
import type { RemoteApp } from '../agent/remote-app.js';
import { ErrorCode } from '../protocol/errors.js';
import { toJsonSchema } from '../schema/json-schema.js';
import { validValue } from '../schema/validate.js';
import type { ClaimedApps } from './claimed-apps.js';
import type { Pairing } from './pairing.js';
import { listedResources } from './resources.js';
import type { ActionCall } from './run-action.js';
import type { ToolTable } from './tool-table.js';

export interface MetaScope {
  readonly apps: ClaimedApps;
  readonly tools: ToolTable;
  readonly pairing: Pairing;
}

/** A meta tool gives an output of its own, or names an action to call. */
export type Outcome = { output: unknown } | ActionCall;

export interface MetaTool {
  readonly tool: Tool;
  run(input: unknown, scope: MetaScope): Promise<Outcome>;
}

function metaTool<Input>(
  { name, description, readOnly }: { name: string; description: string; readOnly: boolean },
  schema: z.ZodType<Input>,
  run: (input: Input, scope: MetaScope) => Outcome | Promise<Outcome>,
): MetaTool {
  return {
    tool: {
      name: `tesseron__${name}`,
      description,
      inputSchema: toJsonSchema(schema, 'input') as Tool['inputSchema'],
      annotations: { readOnlyHint: readOnly },
    },
    async run(input, scope) {
      const { data, error } = schema.safeParse(input);
      return run(
        validValue(error ?? { value: data }, ErrorCode.InputValidation, 'Invalid input'),
        scope,
      );
    },
  };
}

const LONGEST_TEXT = 10_000;

function describeApp(app: RemoteApp, tools: ToolTable): object {
  const { id, name, description } = app.info;
  const actions = [...tools.entries.values()]
    .filter((entry) => entry.app === app)
    .map(({ tool, action }) => ({ ...action, tool: tool.name }));
  const brief = (text?: string): string | undefined => text?.slice(0, LONGEST_TEXT);
  return {
    app_id: id,
    name: brief(name),
    description: brief(description),
    actions,
    resources: listedResources(app),
  };
}

const appId = z.string().describe('The id of a claimed app');

export const CLAIM_TOOL = metaTool(
  {
    name: 'claim_session',
    readOnly: false,
    description:
      'Connect to a running app with the claim code that it shows to the user. Ask the user for the code; never guess one.',
  },
  z.object({ code: z.string().describe('Six letters and digits, as the user gave them') }),
  async ({ code }, { pairing, tools }) => ({
    output: { claimed: describeApp(await pairing.claim(code), tools) },
  }),
);

export const META_TOOLS: readonly MetaTool[] = [
  CLAIM_TOOL,
  metaTool(
    {
      name: 'list_pending_claims',
      readOnly: true,
      description: 'List the running apps that await a claim. Only the user can give their codes.',
    },
    z.object({}),
    async (_, { pairing }) => ({ output: { pending: await pairing.pending() } }),
  ),
  metaTool(
    {
      name: 'list_actions',
      readOnly: true,
      description:
        'List the actions and resources that the claimed apps offer now, with their input schemas.',
    },
    z.object({}),
    (_, { apps, tools }) => ({
      output: { apps: [...apps.serving.values()].map((app) => describeApp(app, tools)) },
    }),
  ),
  metaTool(
    {
      name: 'invoke_action',
      readOnly: false,
      description:
        "Call an action of a claimed app, also when that action's own tool is not listed.",
    },
    z.object({
      app_id: appId,
      action: z.string(),
      args: z.looseObject({}).default({}).describe("The action's input"),
    }),
    ({ app_id, action, args }, { apps }) => ({ app: apps.get(app_id), name: action, input: args }),
  ),
  metaTool(
    {
      name: 'read_resource',
      readOnly: true,
      description: 'Read the current value of a resource of a claimed app.',
    },
    z.object({ app_id: appId, name: z.string() }),
    async ({ app_id, name }, { apps }) => ({
      output: await firstValueFrom(apps.get(app_id).read$(name)),
    }),
  ),
];
