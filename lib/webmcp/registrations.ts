import type { OnError } from '../protocol/errors.js';
import { messageOf } from '../protocol/message-of.js';
import { OnceSubject } from '../util/operators/once-subject.js';
import type { ModelContext, ToolListing } from './model-context.js';

export interface PageTool {
  readonly listing: ToolListing;
  /** Gives a failure as a value, and never rejects. */
  run(input: unknown, signal?: AbortSignal): Promise<unknown>;
}

interface Registration {
  /** The JSON of its listing. */
  readonly listed: string;
  readonly lifetime: AbortController;
  openCalls: number;
}

/**
 * Keeps the browser's tools equal to the wanted ones. Unregistering a tool can fail its calls, so
 * a tool is touched only if its listing changed, and only once its calls have been answered.
 */
export class Registrations {
  /** Fires if the page may not use WebMCP at all, as under a permissions policy. */
  readonly forbidden$ = new OnceSubject<void>();
  readonly #registered = new Map<string, Registration>();
  #wanted: ReadonlyMap<string, PageTool> = new Map();

  constructor(
    private readonly context: ModelContext,
    private readonly onError: OnError,
  ) {}

  /** Resolves once the browser has taken or refused each new tool. */
  async update(tools: readonly PageTool[]): Promise<void> {
    this.#wanted = new Map(tools.map((tool) => [tool.listing.name, tool]));
    const names = new Set([...this.#registered.keys(), ...this.#wanted.keys()]);
    await Promise.all([...names].map((name) => this.#reconcile(name)));
  }

  /** Frees every name at once, so that the app can be published again. */
  clear(): void {
    this.#wanted = new Map();
    for (const { lifetime } of this.#registered.values()) lifetime.abort();
    this.#registered.clear();
  }

  async #reconcile(name: string): Promise<void> {
    const [current, wanted] = [this.#registered.get(name), this.#wanted.get(name)];
    if (current && (current.openCalls > 0 || current.listed === JSON.stringify(wanted?.listing)))
      return;
    this.#registered.delete(name);
    current?.lifetime.abort();
    if (wanted) await this.#register(wanted);
  }

  /** A tool that the browser refuses keeps its entry, so that it is reported once. */
  async #register(tool: PageTool): Promise<void> {
    const { listing } = tool;
    const lifetime = new AbortController();
    const registration = { listed: JSON.stringify(listing), lifetime, openCalls: 0 };
    this.#registered.set(listing.name, registration);

    const release = (): void => {
      registration.openCalls--;
      void this.#reconcile(listing.name);
    };
    const execute = (input: unknown, call?: { signal?: AbortSignal }): Promise<unknown> => {
      registration.openCalls++;
      // The browser takes the answer some microtasks after it is given.
      return (this.#wanted.get(listing.name) ?? tool)
        .run(input, call?.signal)
        .finally(() => setTimeout(release));
    };
    try {
      await this.context.registerTool({ ...listing, execute }, { signal: lifetime.signal });
    } catch (cause) {
      if (lifetime.signal.aborted) return;
      this.onError(notPublished(listing.name, cause));
      if (['NotAllowedError', 'SecurityError'].includes((cause as Error | undefined)?.name ?? ''))
        this.forbidden$.next();
    }
  }
}

export const notPublished = (name: string, cause: unknown): Error =>
  new Error(`WebMCP: the tool "${name}" is not published: ${messageOf(cause)}`, { cause });
