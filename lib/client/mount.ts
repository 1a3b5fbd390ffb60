import type { StandardSchemaV1 } from '@standard-schema/spec';
import { catchError, map, retry, Subscription, takeUntil, tap, timer, type Observable } from 'rxjs';
import { action, type Action, type ActionOptions } from '../core/app/action.js';
import { internalsOf, localHandle, type App } from '../core/app/app.js';
import type { Restricted } from '../core/app/principal.js';
import { toolResult } from '../core/app/tool-result.js';
import type { ElicitAnswer, ElicitRequest } from '../core/call/caller.js';
import type { ActionContext } from '../core/context/action-context.js';
import { ensure, ErrorCode, hasCode, TesseronError } from '../protocol/errors.js';
import { recordOf, withoutUndefined } from '../protocol/json-values.js';
import { messageOf } from '../protocol/message-of.js';
import type { JsonSchema } from '../protocol/shapes.js';
import { toValidator } from '../schema/plain/plain-schema.js';
import type { Tool } from '../tools/mcp-shapes.js';
import { textPart } from '../tools/results/content.js';
import { reportUnknownOptions } from '../util/unknown-options.js';
import { outputWithNotes, sourceOf, type Client, type ClientSource } from './client.js';

const LONGEST_RETRY_MS = 30_000;

/** The options of `mount()`. Those of `action()` hold for each mounted tool. */
export interface MountOptions
  extends
    Restricted,
    Pick<ActionOptions<undefined, undefined, false, unknown>, 'concurrency' | 'timeoutMs' | 'use'> {
  /** Stands before each name, as it is: `'github_'` makes `github_search`. Default: none. */
  readonly prefix?: string;
  /** The upstream's names of the tools to offer. Default: all. */
  readonly only?: readonly string[];
}

/** Passes an upstream's question on to whoever called us. */
function askCaller$(
  ctx: ActionContext,
  { question, schema, url }: ElicitRequest,
): Observable<ElicitAnswer> {
  const jsonSchema = recordOf(schema);
  if (url !== undefined || Object.keys(recordOf(jsonSchema.properties)).length === 0)
    return ctx
      .confirm$(question, { url })
      .pipe(map((isYes) => ({ action: isYes ? 'accept' : 'decline' })));
  return ctx
    .elicit$(question, { jsonSchema })
    .pipe(map((value) => (value === null ? { action: 'decline' } : { action: 'accept', value })));
}

/** The caller's principal and token stay here. The upstream sees only what the client was made with. */
function relay$(
  source: ClientSource,
  name: string,
  input: unknown,
  ctx: ActionContext,
): Observable<unknown> {
  const { sampling, elicitation } = ctx.agentCapabilities;
  return source
    .call$(name, input, {
      caller: ctx.principal?.id ?? '',
      onProgress: ctx.progress,
      onLog: ({ message, level, meta }) => ctx.log(message, { level, meta }),
      onElicit: elicitation ? (request) => askCaller$(ctx, request) : undefined,
      onSample: sampling
        ? ({ prompt, maxTokens, schema }) =>
            ctx.sample$(prompt, { maxTokens, jsonSchema: schema as JsonSchema | undefined })
        : undefined,
    })
    .pipe(
      map(({ output, result, notes = [] }) =>
        result
          ? toolResult({ ...result, content: [...result.content, ...notes.map(textPart)] })
          : outputWithNotes(output, notes),
      ),
      catchError((error: unknown) => {
        throw asOurFailure(error);
      }),
    );
}

/** The upstream's address, and its opinion of our own token, are not the caller's business. */
function asOurFailure(cause: unknown): unknown {
  if (hasCode(cause, ErrorCode.Unauthorized))
    return new Error(`The server that has this tool refused us: ${messageOf(cause)}`, { cause });
  if (!hasCode(cause, ErrorCode.TransportClosed)) return cause;
  const message = 'The server that has this tool is down, or dropped the call, which may have run';
  return Object.assign(new TesseronError(ErrorCode.TransportClosed, message), { cause });
}

/** It publishes the schema, and leaves the check to the upstream, which alone knows what it takes. */
const describing = (schema: JsonSchema): StandardSchemaV1 => ({
  '~standard': { ...toValidator(schema)['~standard'], validate: (value) => ({ value }) },
});

function toAction(
  tool: Tool,
  name: string,
  source: ClientSource,
  { prefix, only, ...settings }: MountOptions,
): Action {
  const { title, description, inputSchema, annotations = {}, icons, _meta } = tool;
  return action({
    ...settings,
    name,
    title,
    description,
    icons: icons?.filter(({ src }) => /^(https|data):/i.test(src)),
    meta: _meta,
    annotations: withoutUndefined({
      readOnly: annotations.readOnlyHint,
      destructive: annotations.destructiveHint,
      idempotent: annotations.idempotentHint,
      openWorld: annotations.openWorldHint,
    }),
    input: describing({ type: 'object', ...inputSchema }),
    handler: (input, ctx) => relay$(source, tool.name, input, ctx),
  });
}

/**
 * Offers a client's tools as the app's actions, and follows their list, until the Subscription
 * ends. What goes wrong with the list goes to the app's `onError`.
 *
 * ```ts
 * mount(app, mcpClient('https://search.example.com/mcp'), { prefix: 'search_' });
 * ```
 */
export function mount<Actions>(
  app: App,
  client: Client<Actions>,
  options: MountOptions = {},
): Subscription {
  const { prefix = '', only } = options;
  const { onError } = internalsOf(app);
  const source = sourceOf(client);
  ensure(
    typeof prefix === 'string' && /^[\w-]*$/.test(prefix),
    'mount()',
    'prefix must match ^[A-Za-z0-9_-]*$',
  );
  ensure(only === undefined || Array.isArray(only), 'mount()', 'only must be a list of names');
  reportUnknownOptions(
    'mount()',
    options,
    ['prefix', 'only', 'allow', 'scopes', 'concurrency', 'timeoutMs', 'use'],
    onError,
  );
  // A wrong option fails here, and not later for each tool.
  toAction({ name: 'mount', inputSchema: {} }, 'mount', source, options);
  const offered = localHandle(app).actions;
  /** By the JSON of each tool, so that one which has not changed is left alone. */
  const mounted = new Map<string, Subscription>();

  function offer(tool: Tool): Subscription {
    const name = prefix + tool.name.replace(/[^\w-]/g, '_');
    try {
      // The newest of one name would count, so an upstream could take an action of ours over.
      if (offered.all.has(name))
        throw new Error(`the app has an action ${name} already: give mount() a prefix`);
      return app.register(toAction(tool, name, source, options));
    } catch (cause) {
      onError(
        new Error(`mount() left out ${JSON.stringify(tool.name)}: ${messageOf(cause)}`, { cause }),
      );
      return Subscription.EMPTY;
    }
  }

  function update(tools: readonly Tool[]): void {
    const wanted = new Map(
      tools
        .filter(({ name }) => only?.includes(name) ?? true)
        .map((tool) => [JSON.stringify(tool), tool]),
    );
    for (const [json, registration] of mounted) {
      if (wanted.has(json)) continue;
      registration.unsubscribe();
      mounted.delete(json);
    }
    for (const [json, tool] of wanted) if (!mounted.has(json)) mounted.set(json, offer(tool));
  }

  function reportMissing(tools: readonly Tool[]): void {
    const missing = only?.filter((name) => !tools.some((tool) => tool.name === name)) ?? [];
    if (missing.length > 0)
      onError(new Error(`mount() found no tool ${JSON.stringify(missing)}, which only names`));
  }

  function pause$(cause: unknown, failures: number): Observable<unknown> {
    if (failures === 1 && !source.closed$.ended)
      onError(
        new Error(`mount() cannot list the tools, and keeps trying: ${messageOf(cause)}`, {
          cause,
        }),
      );
    return timer(Math.min(250 * 2 ** failures, LONGEST_RETRY_MS));
  }

  const following = source.listing$
    .pipe(
      retry({ delay: pause$, resetOnSuccess: true }),
      tap(reportMissing),
      takeUntil(source.closed$),
    )
    .subscribe(update);
  following.add(() => update([]));
  return following;
}
