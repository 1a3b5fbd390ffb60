import { createHash } from 'node:crypto';
import type { Tool } from '@modelcontextprotocol/server';
import type { AppHandle } from '../core/app/app-handle.js';
import type { ActionDescriptor } from '../protocol/host-shapes.js';
import { messageOf } from '../protocol/message-of.js';
import { toolName } from '../tools/listing/tool-name.js';
import { toTool } from '../tools/listing/tool.js';
import { jsonBytes, MAX_RESULT_BYTES } from '../tools/results/message-size.js';
import type { ServedApps, ServerSettings } from './settings.js';

/** What starts with `tesseron__` once it is made legal, as the server's own tools do. */
const RESERVED = /^tesseron[^a-zA-Z0-9-]{2}/;
const MOST_RETIRED_NAMES = 10_000;

export interface ToolEntry {
  readonly tool: Tool;
  readonly app: AppHandle;
  readonly action: ActionDescriptor;
}

interface Published {
  readonly tool: Tool;
  readonly bytes: number;
}

/** Actions as MCP tools. Calls are routed by this table, never by taking a name apart. */
export class ToolTable {
  /** A name stays with its first owner, so a client's stale list cannot reach another action. */
  readonly #owners = new Map<string, { appId: string; actionName: string }>();
  /** An action is turned into a tool once, whoever lists it. `undefined` if it cannot be. */
  #published = new WeakMap<ActionDescriptor, Published | undefined>();

  constructor(private readonly settings: Pick<ServerSettings, 'prefixesTools' | 'warn'>) {}

  list(apps: ServedApps): ToolEntry[] {
    const entries: ToolEntry[] = [];
    let room = MAX_RESULT_BYTES;
    for (const app of apps.current.values()) {
      for (const action of app.actions.current.values()) {
        const published = this.#publish(app, action);
        if (!published) continue;
        if (published.bytes > room) {
          this.#leaveOut(app, action, 'the tool list would pass 8 MiB');
          continue;
        }
        room -= published.bytes;
        entries.push({ tool: published.tool, app, action });
      }
    }
    if (this.#owners.size > entries.length + MOST_RETIRED_NAMES) this.#prune(entries);
    return entries;
  }

  /** It takes the same time however many tools there are, once the name has been listed. */
  find(apps: ServedApps, name: string): ToolEntry | undefined {
    if (!this.#owners.has(name)) this.list(apps);
    const owner = this.#owners.get(name);
    const app = owner && apps.current.get(owner.appId);
    const action = owner && app?.actions.get(owner.actionName);
    const tool = app && action && this.#publish(app, action)?.tool;
    return tool && { tool, app, action };
  }

  /** Whether the tool's action is there, and its `allow` keeps it from this view. */
  isHidden(apps: ServedApps, name: string): boolean {
    const owner = this.#owners.get(name);
    return !!owner && !!apps.current.get(owner.appId)?.actions.hides?.(owner.actionName);
  }

  #publish(app: AppHandle, action: ActionDescriptor): Published | undefined {
    if (!this.#published.has(action)) {
      try {
        const tool = toTool(this.#nameFor(app.info.id, action.name), action);
        this.#published.set(action, { tool, bytes: jsonBytes(tool) });
      } catch (error) {
        this.#published.set(action, undefined);
        this.#leaveOut(app, action, messageOf(error));
      }
    }
    return this.#published.get(action);
  }

  #nameFor(appId: string, actionName: string): string {
    const wanted = this.settings.prefixesTools ? `${appId}__${actionName}` : actionName;
    const isFree = (name: string): boolean => {
      const owner = this.#owners.get(name);
      return !owner || (owner.appId === appId && owner.actionName === actionName);
    };
    const name = toolName(wanted.replace(RESERVED, '_$&'), isFree, () =>
      createHash('sha256')
        .update(JSON.stringify([appId, actionName]))
        .digest('hex'),
    );
    this.#owners.set(name, { appId, actionName });
    return name;
  }

  /** Forgets the older half of the names that are not in use. */
  #prune(inUse: readonly ToolEntry[]): void {
    const kept = new Set(inUse.map(({ tool }) => tool.name));
    const retired = [...this.#owners.keys()].filter((name) => !kept.has(name));
    for (const name of retired.slice(0, -MOST_RETIRED_NAMES / 2)) this.#owners.delete(name);
    this.#published = new WeakMap();
  }

  #leaveOut({ info }: AppHandle, { name }: ActionDescriptor, why: string): void {
    this.settings.warn(new Error(`${info.name}: Left out ${JSON.stringify(name)}: ${why}`));
  }
}
