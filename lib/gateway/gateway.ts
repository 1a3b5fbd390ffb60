import type { Tool } from '@modelcontextprotocol/server';
import { Subscription } from 'rxjs';
import type { AgentProfile } from '../protocol/shapes.js';
import { ClaimedApps } from './claimed-apps.js';
import { CLAIM_TOOL, META_TOOLS, type MetaTool, type Outcome } from './meta-tools.js';
import { ModernCalls } from './modern-call.js';
import { Pairing } from './pairing.js';
import { Resources } from './resources.js';
import { SamplingDepth } from './sampling-depth.js';
import { Sessions } from './sessions.js';
import type { GatewaySettings } from './settings.js';
import { ToolTable } from './tool-table.js';

/** Everything that outlives an MCP `Server`, of which one process may make two. */
export class Gateway extends Subscription {
  readonly apps = new ClaimedApps();
  readonly depth = new SamplingDepth();
  readonly modernCalls = new ModernCalls();
  readonly resources: Resources;
  readonly #tools: ToolTable;
  readonly #metaTools: readonly MetaTool[];
  #client?: AgentProfile;
  #pairing?: Pairing;

  constructor(private readonly settings: GatewaySettings) {
    super();
    this.resources = new Resources(this.apps, settings.warn);
    this.#tools = new ToolTable(this.apps, settings.warn);
    this.#metaTools = settings.surface === 'dynamic' ? [CLAIM_TOOL] : META_TOOLS;
  }

  /** Nothing is dialled until an agent really uses the gateway: a modern client first starts one only to probe it. */
  useBy(client: AgentProfile): Pairing {
    this.#client = client;
    if (!this.#pairing) {
      const sessions = new Sessions(this.apps, this.settings, () => this.#client ?? client);
      this.add(sessions);
      this.add((this.#pairing = new Pairing(sessions, this.settings)));
    }
    return this.#pairing;
  }

  listTools(): Tool[] {
    return [...this.#metaTools, ...this.#actionTools.values()].map(({ tool }) => tool);
  }

  hasActionTool(name: string): boolean {
    return this.#actionTools.has(name);
  }

  /** Throws what to tell the agent if there is no such tool. */
  resolveTool(name: string, input: unknown, pairing: Pairing): Outcome | Promise<Outcome> {
    const entry = this.#actionTools.get(name);
    if (entry) return { app: entry.app, name: entry.action.name, input };
    const metaTool = this.#metaTools.find(({ tool }) => tool.name === name);
    if (metaTool) return metaTool.run(input, { apps: this.apps, tools: this.#tools, pairing });
    throw new Error(
      `There is no tool ${name} now. Its app may have stopped, withdrawn it, or not be claimed yet.`,
    );
  }

  get #actionTools(): ToolTable['entries'] {
    return this.settings.surface === 'meta' ? new Map() : this.#tools.entries;
  }
}
