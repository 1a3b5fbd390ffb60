import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import {
  catchError,
  defer,
  distinctUntilChanged,
  firstValueFrom,
  fromEvent,
  map,
  mergeMap,
  NEVER,
  Observable,
  of,
  takeUntil,
  throwError,
  throwIfEmpty,
} from 'rxjs';
import type { ResourceChange } from '../core/app/app-handle.js';
import type { ToolResult } from '../core/app/tool-result.js';
import type { Answerers } from '../core/call/caller.js';
import { toJsonValue } from '../core/call/json-value.js';
import {
  cancelledByAgent,
  ensure,
  ErrorCode,
  handlerError,
  TesseronError,
  toTesseronError,
  transportClosed,
  type OnError,
} from '../protocol/errors.js';
import type { LogEntry, ProgressUpdate } from '../protocol/host-shapes.js';
import { isRecord } from '../protocol/json-values.js';
import { DEFAULT_LIMITS } from '../protocol/limits.js';
import type { JsonSchema } from '../protocol/shapes.js';
import type { Tool } from '../tools/mcp-shapes.js';
import { withNotes } from '../tools/results/notes.js';
import { attempt } from '../util/operators/contain.js';
import type { OnceSubject } from '../util/operators/once-subject.js';
import { valuesOnly } from './current-and-later.js';

/** What `localClient()` and `mcpClient()` both take. A call's own handlers go before these. */
export type ClientOptions = Answerers;

/** The options of one call. */
export interface CallOptions extends Answerers {
  readonly onProgress?: ((update: ProgressUpdate) => void) | undefined;
  readonly onLog?: ((entry: LogEntry) => void) | undefined;
  /** Gets the id of a task as soon as it has one. With this, unsubscribing leaves the task running. */
  readonly onTask?: ((id: string) => void) | undefined;
  /** More HTTP headers, for a client that has a URL. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
}

/** The options of one watch. */
export interface WatchOptions {
  /** Hears why the last value is out of date, and keeps the watch open. Without it, the watch fails. */
  readonly onStale?: ((reason: string) => void) | undefined;
}

/** A tool as the `ai` package takes it. */
export interface ClientTool {
  readonly description: string;
  /** It describes the input, and leaves the check to the app. */
  readonly inputSchema: StandardSchemaV1 & StandardJSONSchemaV1;
  readonly execute: (
    input: unknown,
    options?: { abortSignal?: AbortSignal | undefined },
  ) => Promise<unknown>;
}

interface Wire {
  readonly input: unknown;
  readonly output: unknown;
}

/** From a record of actions, among other things, to their input and output by each action's own name. */
type WiresOf<Actions> = unknown extends Actions
  ? Record<string, Wire>
  : {
      [
        Key in keyof Actions as Actions[Key] extends {
          kind: 'action';
          name: infer Name extends string;
        }
          ? Name
          : never
      ]: Actions[Key] extends {
        '~wire'?: infer Types extends Wire;
      }
        ? Types
        : Wire;
    };

type Part<Types, Side extends keyof Wire> = Types extends Wire ? Types[Side] : never;

/** The input may be left out if none of its fields is required. */
type CallArguments<Input> =
  Record<string, never> extends Input
    ? [input?: Input, options?: CallOptions]
    : [input: Input, options?: CallOptions];

/** An app from the caller's side. Each stream is cold, and fails only with a `TesseronError`. */
export interface Client<Actions = unknown> {
  /** Gives the output. Unsubscribing cancels the call. */
  call$<Name extends keyof WiresOf<Actions> & string>(
    name: Name,
    ...rest: CallArguments<Part<WiresOf<Actions>[Name], 'input'>>
  ): Observable<Part<WiresOf<Actions>[Name], 'output'>>;
  /** Joins a task again, and gives what its `call$` would have. Unsubscribing leaves it running. */
  task$<Name extends keyof WiresOf<Actions> & string = keyof WiresOf<Actions> & string>(
    id: string,
    options?: Omit<CallOptions, 'onTask'>,
  ): Observable<Part<WiresOf<Actions>[Name], 'output'>>;
  read$(nameOrUri: string): Observable<unknown>;
  /** The current value and each later one, across a reconnect. It completes if the resource is withdrawn. */
  watch$(nameOrUri: string, options?: WatchOptions): Observable<unknown>;
  /** The tools by name, now and after each change. */
  readonly tools$: Observable<Record<string, ClientTool>>;
  /** Ends its calls and watches with -32010. */
  close(): void;
}

/** How a call went well. */
export interface Answer {
  readonly output: unknown;
  /** The result as MCP has it, unless the output says it all. */
  readonly result?: ToolResult | undefined;
  readonly notes?: readonly string[] | undefined;
}

export interface SourceCallOptions extends CallOptions {
  /** Whom the call is made for, where one client serves many. It is not sent. */
  readonly caller?: string | undefined;
}

/** The app behind a client: in this process, or behind MCP. */
export interface ClientSource {
  call$(name: string, input: unknown, options: SourceCallOptions): Observable<Answer>;
  task$(id: string, options: CallOptions): Observable<Answer>;
  read$(nameOrUri: string): Observable<unknown>;
  watch$(nameOrUri: string): Observable<ResourceChange>;
  /** Now, and after each change. */
  readonly listing$: Observable<readonly Tool[]>;
  /** Fires at `close()`. */
  readonly closed$: OnceSubject<unknown>;
}

// It holds a function, which a Proxy passes on unwrapped.
const SOURCE = Symbol.for('tesseron-rx.client');

export function sourceOf(client: object): ClientSource {
  const source = (client as { [SOURCE]?: () => ClientSource } | undefined)?.[SOURCE]?.();
  ensure(source, 'Not a client', 'use localClient() or mcpClient()');
  return source;
}

/** A result that says it is an error is one, whoever made it. */
function outputOf({ output, result }: Answer): unknown {
  if (!result?.isError) return output;
  const text = result.content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
  throw new TesseronError(
    ErrorCode.HandlerError,
    text || 'The tool failed',
    result.structuredContent,
  );
}

/** An output for a model, which has to be shown the notes too. */
export const outputWithNotes = (output: unknown, notes: readonly string[] = []): unknown =>
  notes.length > 0 ? withNotes(isRecord(output) ? output : { result: output }, notes) : output;

function toClientTool(
  { name, description = '', inputSchema }: Tool,
  source: ClientSource,
): ClientTool {
  // `ai` writes into the schema that it is given.
  const describe = (): JsonSchema => JSON.parse(JSON.stringify(inputSchema)) as JsonSchema;
  const standard = {
    version: 1,
    vendor: 'tesseron-rx-client',
    validate: (value: unknown) => ({ value }),
    jsonSchema: { input: describe, output: describe },
  } as const;
  const shown = (answer: Answer): unknown => outputWithNotes(outputOf(answer), answer.notes);
  return {
    description,
    inputSchema: { '~standard': standard },
    execute: (input, { abortSignal } = {}) =>
      firstValueFrom(
        source
          .call$(name, input, {})
          .pipe(map(shown), takeUntil(aborted$(abortSignal)), throwIfEmpty(cancelledByAgent)),
      ),
  };
}

function aborted$(signal: AbortSignal | undefined): Observable<unknown> {
  if (!signal) return NEVER;
  return signal.aborted ? of(true) : fromEvent(signal, 'abort');
}

function failWatch(reason: string): never {
  throw handlerError(reason);
}

/** The public face of a source. */
export function toClient<Actions>(
  inner: ClientSource,
  defaults: ClientOptions,
  onError: OnError,
): Client<Actions> {
  const { closed$ } = inner;
  const clientClosed = (): TesseronError =>
    new TesseronError(ErrorCode.TransportClosed, 'The client is closed');
  const failOnClose$ = closed$.pipe(mergeMap(() => throwError(clientClosed)));
  const whileOpen$ = <T>(start: () => Observable<T>): Observable<T> =>
    new Observable<T>((subscriber) => {
      failOnClose$.subscribe(subscriber);
      if (subscriber.closed) return;
      defer(start)
        .pipe(catchError((error: unknown) => throwError(() => toTesseronError(error))))
        .subscribe(subscriber);
    });
  const guarded = <T>(callback: ((value: T) => void) | undefined): typeof callback =>
    callback && ((value) => attempt(() => callback(value), onError));
  const completed = (options: SourceCallOptions): SourceCallOptions => ({
    caller: options.caller,
    headers: options.headers,
    onElicit: options.onElicit ?? defaults.onElicit,
    onSample: options.onSample ?? defaults.onSample,
    onProgress: guarded(options.onProgress),
    onLog: guarded(options.onLog),
    onTask: guarded(options.onTask),
  });

  const source: ClientSource = {
    closed$,
    call$: (name, input, options) =>
      whileOpen$(() =>
        inner.call$(
          name,
          JSON.parse(JSON.stringify(toJsonValue(input ?? {}, 'the input', DEFAULT_LIMITS.nesting))),
          completed(options),
        ),
      ),
    task$: (id, options) => whileOpen$(() => inner.task$(id, completed(options))),
    read$: (nameOrUri) => whileOpen$(() => inner.read$(nameOrUri)),
    watch$: (nameOrUri) =>
      whileOpen$(() =>
        inner
          .watch$(nameOrUri)
          .pipe(distinctUntilChanged(Object.is, (value) => JSON.stringify(value))),
      ),
    listing$: whileOpen$(() =>
      inner.listing$.pipe(distinctUntilChanged(Object.is, (tools) => JSON.stringify(tools))),
    ),
  };
  const client = {
    call$: (name: string, input?: unknown, options: CallOptions = {}) =>
      source.call$(name, input, options).pipe(map(outputOf)),
    task$: (id: string, options: CallOptions = {}) => source.task$(id, options).pipe(map(outputOf)),
    read$: (nameOrUri: string) => source.read$(nameOrUri),
    watch$: (nameOrUri: string, { onStale }: WatchOptions = {}) =>
      source.watch$(nameOrUri).pipe(valuesOnly(guarded(onStale) ?? failWatch)),
    tools$: source.listing$.pipe(
      map((tools) =>
        Object.fromEntries(tools.map((tool) => [tool.name, toClientTool(tool, source)])),
      ),
    ),
    close: () => closed$.next(transportClosed()),
    [SOURCE]: () => source,
  };
  return client as Client<Actions>;
}
