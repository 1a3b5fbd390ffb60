/** What the browser's agent is shown of a tool. */
export interface ToolListing {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: object;
  readonly annotations: { readonly readOnlyHint: boolean; readonly consequentialHint?: boolean };
}

/** What we use of `document.modelContext`, in both of the shapes that browsers give it. */
export interface ModelContext {
  /** It throws, or it rejects. Aborting the signal unregisters the tool. */
  registerTool(
    tool: ToolListing & {
      execute(input: unknown, call?: { signal?: AbortSignal }): Promise<unknown>;
    },
    options: { signal: AbortSignal },
  ): void | Promise<void>;
}

export function findModelContext(): ModelContext | undefined {
  const page = globalThis.document as { modelContext?: ModelContext } | undefined;
  return typeof page?.modelContext?.registerTool === 'function' ? page.modelContext : undefined;
}
