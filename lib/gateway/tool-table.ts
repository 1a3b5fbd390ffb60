import { createHash } from 'node:crypto';
import { isSpecType, type Tool } from '@modelcontextprotocol/server';
import type { RemoteApp } from '../agent/remote-app.js';
import { messageOf, type OnError } from '../protocol/errors.js';
import { isRecord, withoutUndefined } from '../protocol/json-values.js';
import type { ActionDescriptor } from '../protocol/host-shapes.js';
import { withObjectRoot } from '../schema/object-root.js';
import { mapValues } from '../schema/subschemas.js';
import type { ClaimedApps } from './claimed-apps.js';
import { jsonBytes, MAX_RESULT_BYTES } from './message-size.js';

const LONGEST_NAME = 64;

export interface ToolEntry {
  readonly tool: Tool;
  readonly app: RemoteApp;
  readonly action: ActionDescriptor;
}

/** The claimed apps' actions as MCP tools. Calls are routed by this table, never by taking a name apart. */
export class ToolTable {
  /** A name stays with its first owner, so a client's stale list can never reach another action. */
  readonly #owners = new Map<string, string>();
  #entries?: Map<string, ToolEntry>;

  constructor(
    private readonly apps: ClaimedApps,
    private readonly warn: OnError,
  ) {
    apps.actionsChanged$.subscribe(() => (this.#entries = undefined));
  }

  get entries(): ReadonlyMap<string, ToolEntry> {
    return (this.#entries ??= this.#build());
  }

  #build(): Map<string, ToolEntry> {
    const entries = new Map<string, ToolEntry>();
    let room = MAX_RESULT_BYTES;
    for (const app of this.apps.serving.values()) {
      for (const action of app.actions$.value.values()) {
        try {
          const tool = toTool(this.#nameFor(app.info.id, action.name), action);
          const bytes = jsonBytes(tool);
          if (bytes > room) throw new Error('the tool list would pass 8 MiB');
          room -= bytes;
          entries.set(tool.name, { tool, app, action });
        } catch (error) {
          this.warn(
            new Error(
              `${app.info.name}: Left out ${JSON.stringify(action.name)}: ${messageOf(error)}`,
            ),
          );
        }
      }
    }
    return entries;
  }

  #nameFor(appId: string, actionName: string): string {
    const owner = JSON.stringify([appId, actionName]);
    const plain = `${appId}__${actionName}`.replace(/[^\w-]/g, '_');
    const isFree =
      plain.length <= LONGEST_NAME &&
      (this.#owners.get(plain) ?? owner) === owner &&
      !plain.startsWith('tesseron__');
    const name = isFree ? plain : withHash(plain, owner);
    if ((this.#owners.get(name) ?? owner) !== owner)
      throw new Error(`its tool name ${name} is taken`);
    this.#owners.set(name, owner);
    return name;
  }
}

function withHash(name: string, owner: string): string {
  const suffix = `_${createHash('sha256').update(owner).digest('hex').slice(0, 10)}`;
  return name.slice(0, LONGEST_NAME - suffix.length) + suffix;
}

/** The output schema stays off the tool: in Tesseron it is advice, and MCP clients would enforce it. */
function toTool(name: string, { description, inputSchema, annotations }: ActionDescriptor): Tool {
  const root = withObjectRoot(inputSchema);
  if (!isRecord(root.properties))
    throw new Error('the properties of its input schema must be an object');
  const properties = mapValues(root.properties, (property, field) => {
    // JSON Schema allows `true` and `false` here, but the 1.x client does not.
    if (typeof property === 'boolean') return property ? {} : { not: {} };
    if (isRecord(property)) return property;
    throw new Error(`input field "${field}" has no schema`);
  });
  const hints =
    annotations &&
    withoutUndefined({
      readOnlyHint: annotations.readOnly,
      destructiveHint: annotations.destructive,
    });
  const _meta = annotations?.requiresConfirmation
    ? { 'tesseron/requiresConfirmation': true }
    : undefined;
  const tool = withoutUndefined({
    name,
    description,
    inputSchema: { ...root, properties },
    annotations: hints,
    _meta,
  });
  if (!isSpecType.Tool(tool)) throw new Error('MCP does not allow its input schema');
  return tool;
}
