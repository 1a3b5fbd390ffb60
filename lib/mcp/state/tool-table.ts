import type { LocalDescriptor } from '../../core/app/action.js';
import type { AppHandle } from '../../core/app/app-handle.js';
import type { OnError } from '../../protocol/errors.js';
import type { ActionDescriptor } from '../../protocol/host-shapes.js';
import { messageOf } from '../../protocol/message-of.js';
import { toolName } from '../../tools/listing/tool-name.js';
import { toTool } from '../../tools/listing/tool.js';
import type { Tool } from '../../tools/mcp-shapes.js';
import { jsonBytes, MAX_RESULT_BYTES } from '../../tools/results/message-size.js';
import { sha256Of } from '../../util/sha256.js';
import type { ServedApps } from '../settings.js';

/** What starts with `tesseron__` once it is made legal, as the server's own tools do. */
const RESERVED = /^tesseron[^a-zA-Z0-9-]{2}/;
const MOST_RETIRED_NAMES = 10_000;

interface Published {
  readonly tool: Tool;
  readonly bytes: number;
}

export interface ToolEntry extends Published {
  readonly app: AppHandle;
  readonly action: LocalDescriptor;
}

/** Actions as MCP tools. Calls are routed by this table, never by taking a name apart. */
export class ToolTable {
  /** A name stays with its first owner, so a client's stale list cannot reach another action. */
  readonly #owners = new Map<string, { appId: string; actionName: string }>();
  /** An action is turned into a tool once, whoever lists it. `undefined` if it cannot be. */
  #published = new WeakMap<ActionDescriptor, Published | undefined>();

  #named = new WeakSet<object>();

  constructor(private readonly settings: { prefixesTools?: boolean; warn: OnError }) {}

  list(apps: ServedApps): ToolEntry[] {
    const entries: ToolEntry[] = [];
    for (const app of apps.current.values()) {
      this.#nameAll(app);
      for (const action of app.actions.current.values()) {
        const published = this.#publish(app, action);
        if (published) entries.push({ ...published, app, action });
      }
    }
    if (this.#owners.size > entries.length + MOST_RETIRED_NAMES) this.#prune(entries);
    return entries;
  }

  /** It takes the same time however many tools there are. */
  find(apps: ServedApps, name: string): ToolEntry | undefined {
    if (!this.#owners.has(name)) for (const app of apps.current.values()) this.#nameAll(app);
    const owner = this.#owners.get(name);
    const app = owner && apps.current.get(owner.appId);
    const action = owner && app?.actions.get(owner.actionName);
    const published = app && action && this.#publish(app, action);
    return published && { tool: published.tool, bytes: published.bytes, app, action };
  }

  /** Gives each action its name, whoever may see it, so that all replicas agree on the names. */
  #nameAll(app: AppHandle): void {
    const { all } = app.actions;
    if (this.#named.has(all)) return;
    this.#named.add(all);
    for (const action of all.values()) this.#publish(app, action);
  }

  #publish(app: AppHandle, action: ActionDescriptor): Published | undefined {
    if (!this.#published.has(action)) {
      try {
        const tool = toTool(this.#nameFor(app.info.id, action.name), action, (problem) =>
          this.settings.warn(
            new Error(`${app.info.name}: In ${JSON.stringify(action.name)}, ${problem}`),
          ),
        );
        const bytes = jsonBytes(tool);
        if (bytes > MAX_RESULT_BYTES) throw new Error('the tool list would pass 8 MiB');
        this.#published.set(action, { tool, bytes });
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
      sha256Of(JSON.stringify([appId, actionName])),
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
    this.#named = new WeakSet();
  }

  #leaveOut({ info }: AppHandle, { name }: ActionDescriptor, why: string): void {
    this.settings.warn(new Error(`${info.name}: Left out ${JSON.stringify(name)}: ${why}`));
  }
}
