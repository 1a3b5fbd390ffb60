import type { AppHandle } from '../core/app/app-handle.js';
import { uriOf } from '../core/resources/resource-uris.js';
import type { BuiltInContext } from '../mcp/settings.js';
import type { ResourceDescriptor } from '../protocol/host-shapes.js';
import { MIB } from '../protocol/limits.js';
import { jsonBytes } from '../tools/results/message-size.js';
import { clip } from '../tools/well-formed.js';
import type { Guidance } from './guidance.js';

const LONGEST_TEXT = 10_000;
const LONGEST_OUTLINE_TEXT = 200;
/** Leaves room for the rest of the message within 8,000 characters. */
const CLAIM_CHARS = 7800;

interface Named {
  name: string;
}

export interface AppDescription {
  app_id: string;
  name: string;
  description: string | undefined;
  actions: (Named & { tool: string })[];
  resources: Named[];
}

const describeInfo = (
  { id, name, description }: AppHandle['info'],
  maxChars: number,
): Omit<AppDescription, 'actions' | 'resources'> => ({
  app_id: id,
  name: clip(name, maxChars),
  description: description && clip(description, maxChars),
});

/** As many as fit in 1 MiB, so that one app cannot break the description of all. */
function describeResources(app: AppHandle): (ResourceDescriptor & { uri: string })[] {
  let room = MIB;
  return [...app.resources.current.values()].flatMap((resource) => {
    const entry = { ...resource, uri: uriOf(app, resource) };
    const bytes = jsonBytes(entry);
    if (bytes > room) return [];
    room -= bytes;
    return [entry];
  });
}

export const describeApp = (app: AppHandle, context: BuiltInContext): AppDescription => ({
  ...describeInfo(app.info, LONGEST_TEXT),
  actions: context
    .toolsOf(app)
    .map(({ tool, action }) => ({ ...action, inputSchema: tool.inputSchema, tool: tool.name })),
  resources: describeResources(app),
});

/** A result goes out twice: as structure, and as text, whose quotes are escaped again. */
function fitsAClaim(output: object): boolean {
  const json = JSON.stringify(output);
  return json.length + JSON.stringify(json).length <= CLAIM_CHARS;
}

/** A claim's output: the whole app if that is short, and otherwise as many names as fit. */
export function describeClaim(app: AppHandle, context: BuiltInContext, guidance: Guidance): object {
  const claimed = describeApp(app, context);
  const whole = { next: guidance.afterClaim, claimed };
  if (fitsAClaim(whole)) return whole;

  const { actions, resources } = claimed;
  const outline = (most: number): object => ({
    next: `${guidance.afterClaim} ${guidance.details}`,
    claimed: {
      ...describeInfo(app.info, LONGEST_OUTLINE_TEXT),
      action_count: actions.length,
      resource_count: resources.length,
      actions: actions.slice(0, most).map(({ name }) => ({ name })),
      resources: resources.slice(0, most).map(({ name }) => ({ name })),
    },
  });
  let most = Math.max(actions.length, resources.length);
  while (most > 0 && !fitsAClaim(outline(most))) most = Math.floor(most * 0.9);
  return outline(most);
}
