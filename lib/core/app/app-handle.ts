import type { Observable } from 'rxjs';
import type { AppInfo, LogEntry, ResourceDescriptor } from '../../protocol/host-shapes.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import type { Caller, CallRequest } from '../call/caller.js';
import type { CallEvent } from '../call/events.js';
import type { LocalDescriptor } from './action.js';
import type { Listing } from './listing.js';
import type { Presentation } from './presentation.js';
import type { Principal } from './principal.js';

export interface PromptDescriptor extends Presentation {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: JsonSchema;
}

/** What a template's variables stand for in one URI. */
export type UriParams = Readonly<Record<string, string>>;

/** A resource's new value, or else why the last one may no longer be the current one. */
export type ResourceChange = { readonly value: unknown } | { readonly failure: string };

export interface CompletionRequest {
  readonly of: 'prompt' | 'template';
  readonly name: string;
  readonly argument: string;
  readonly typed: string;
  /** The other arguments, as far as they are filled in. */
  readonly args: Readonly<Record<string, string>>;
}

/**
 * An app as an agent sees it. `localHandle` makes one for an app in this process, and
 * `remoteHandle$` for the far end of a Tesseron session.
 *
 * Values are fit for `JSON.stringify`, but may still be the app's own: never change or keep one.
 */
export interface AppHandle {
  readonly info: AppInfo;
  /** Whose view this is. What their `allow` refuses is neither listed nor found. */
  readonly principal?: Principal;

  readonly actions: Listing<LocalDescriptor>;
  readonly resources: Listing<ResourceDescriptor>;
  /** The resources whose `uri` is a template. A remote app has neither these nor prompts. */
  readonly templates: Listing<ResourceDescriptor>;
  readonly prompts: Listing<PromptDescriptor>;
  /** Hot: the logs that belong to no open call. */
  readonly logs$: Observable<LogEntry>;

  /**
   * Runs an action. It emits `started`, whatever happens meanwhile, and one `settled`, and then
   * completes. It never errors. Unsubscribing cancels the call.
   */
  call$(request: CallRequest, caller: Caller): Observable<CallEvent>;
  /** Makes only the checks that come before a task is stored, as a call that nobody else hears of. */
  admit$?(request: CallRequest, caller: Caller): Observable<CallEvent>;
  /** Runs a prompt in the same way. Its output is a list of `PromptMessage`. */
  prompt$(request: CallRequest, caller: Caller): Observable<CallEvent>;
  /** One value of a resource or a template. A local binary value is a `Uint8Array`. */
  read$(name: string, params?: UriParams): Observable<unknown>;
  /** Its changes, until it is withdrawn. It fails if the resource is not subscribable. */
  watch$(name: string, params?: UriParams): Observable<ResourceChange>;
  /**
   * Like `watch$`, without the values. A `'changed'` that comes before `'watching'` is only the
   * source's replay.
   */
  changes$(name: string, params?: UriParams): Observable<'watching' | 'changed'>;
  /** One list of suggestions. */
  complete$(request: CompletionRequest): Observable<string[]>;
}
