import { Subject, Subscription, type Observable } from 'rxjs';
import { isAppId } from '../../protocol/app-id.js';
import { ensure, type OnError } from '../../protocol/errors.js';
import { withoutUndefined } from '../../protocol/json-values.js';
import { DEFAULT_LIMITS } from '../../protocol/limits.js';
import { contained, containedReporter } from '../../util/operators/contain.js';
import type { InvocationEvent, TraceEntry } from '../call/events.js';
import { Policies, type SharedTurns } from '../call/policies.js';
import { Dialogs, type Dialog, type DialogOptions } from '../questions/dialogs.js';
import type { Resource } from '../resources/resource.js';
import {
  isOptionalMiddleware,
  type Action,
  type Middleware,
  type OptionalMiddleware,
} from './action.js';
import type { AppHandle } from './app-handle.js';
import { createCatalogues, createLocalHandle } from './local-handle.js';
import { readPresentation, type Presented } from './presentation.js';
import type { Principal } from './principal.js';
import type { Prompt } from './prompt.js';
import { traced } from './trace.js';

/** What `createApp()` takes. */
export interface AppOptions extends Presented {
  /** Lower-case letters, digits and `_`, starting with a letter. It prefixes the app's tools. */
  readonly id: string;
  /** The name that people see. */
  readonly name: string;
  readonly description?: string;
  readonly version?: string;
  readonly iconUrl?: string;
  /** Default: the page's origin, else `'unknown'`. */
  readonly origin?: string;
  /** Hears warnings, programming errors, and faults with no caller. Default: the console. */
  readonly onError?: (error: unknown) => void;
}

export type Offer = Action | Resource | Prompt;

/** What an app offers to agents. It holds no connection: `listen`, `connect` and the servers do. */
export interface App {
  readonly id: string;
  readonly name: string;
  /** Offers these until the Subscription ends. Of one name, the newest live one counts. */
  register(this: void, ...offers: Offer[]): Subscription;
  /** Wraps every call, until the Subscription ends. The first middleware is the outermost. */
  use(this: void, middleware: OptionalMiddleware): Subscription;
  /** Asks the user where the agent cannot, until the Subscription ends. */
  useDialog(this: void, dialog: Dialog, options?: DialogOptions): Subscription;
  /** Hot: each step of each call of an action, for UIs and telemetry. */
  readonly events$: Observable<InvocationEvent>;
  /** Hot: those steps, and also questions, answers, reads and what was thrown. */
  readonly trace$: Observable<TraceEntry>;
}

export interface HandleOptions {
  readonly principal?: Principal | undefined;
  /** The HTTP request that the handle serves, as its framework has it. */
  readonly platformRequest?: unknown;
  /** Shows only a `TesseronError`'s message. Any other goes to `onError`, under an id. */
  readonly maskErrors?: boolean;
  /** With `false`, every question goes to the caller, whatever dialogs the app has. */
  readonly dialogs?: boolean | undefined;
  /** How deep a value may be. */
  readonly nesting?: number;
  /** Set in virtual time, where a Promise would never settle: the error to fail with instead. */
  readonly promiseError?: Error;
}

/** All that a way in needs of an app, which another copy of this package may have made. */
export interface AppInternals {
  /** Never throws. */
  readonly onError: OnError;
  readonly handleFor: (options: HandleOptions) => AppHandle;
  /** Makes the app's concurrency policies span replicas, until the Subscription ends. */
  readonly shareTurns: (turns: SharedTurns) => Subscription;
}

// It holds a function, which a Proxy such as Vue's `reactive` passes on unwrapped.
const INTERNALS = Symbol.for('tesseron-rx.app');

export function internalsOf(app: App): AppInternals {
  const internals = (app as { [INTERNALS]?: () => AppInternals } | undefined)?.[INTERNALS]?.();
  ensure(internals, 'Not an app', 'use createApp()');
  return internals;
}

/** An app in this process, as an agent sees it. */
export const localHandle = (app: App, options: HandleOptions = {}): AppHandle =>
  internalsOf(app).handleFor(options);

/**
 * Creates an app with nothing on offer yet. It throws if the id is not valid.
 *
 * ```ts
 * const app = createApp({ id: 'todo', name: 'Todo' });
 * app.register(addTodo, todos);
 * ```
 */
export function createApp(options: AppOptions): App {
  const { id, name, description, version, iconUrl } = options;
  const label = `App ${JSON.stringify(id)}`;
  ensure(isAppId(id), label, 'id must match ^[a-z][a-z0-9_]*$, and not be tesseron, mcp or system');
  ensure(typeof name === 'string', label, 'name must be a string');
  const origin =
    options.origin ?? (globalThis.location as Location | undefined)?.origin ?? 'unknown';
  const { title, icons } = readPresentation(label, options);
  const info = withoutUndefined({ id, name, origin, description, version, iconUrl, title, icons });
  const onError = containedReporter(options.onError);
  const dialogs = new Dialogs();
  const trace$ = new Subject<TraceEntry>();
  const parts = {
    ...createCatalogues(),
    events$: new Subject<InvocationEvent>(),
    policies: new Policies(),
    middleware: [] as readonly Middleware[],
  };

  function register(...given: Offer[]): Subscription {
    const actions = given.filter((offer) => offer?.kind === 'action');
    const resources = given.filter((offer) => offer?.kind === 'resource');
    const prompts = given.filter((offer) => offer?.kind === 'prompt');
    const areAllKnown = actions.length + resources.length + prompts.length === given.length;
    ensure(areAllKnown, label, 'register() takes an action() or a resource(), or a prompt()');
    for (const { name } of actions.filter(({ input, inputSchema }) => input && !inputSchema))
      onError(
        new Error(
          `Action "${name}": its input has no JSON Schema, so agents will not see its fields`,
        ),
      );
    const registration = new Subscription(parts.actions.registry.add(actions));
    registration.add(parts.resources.registry.add(resources));
    registration.add(parts.prompts.registry.add(prompts));
    return registration;
  }

  function use(middleware: OptionalMiddleware): Subscription {
    ensure(isOptionalMiddleware(middleware), label, 'use() takes one middleware function');
    if (!middleware) return new Subscription();
    // Each use gets its own function, so that a middleware which is used twice can be withdrawn
    // once.
    const entry: Middleware = (call, next) => middleware(call, next);
    parts.middleware = [...parts.middleware, entry];
    return new Subscription(() => {
      parts.middleware = parts.middleware.filter((other) => other !== entry);
    });
  }

  function useDialog(dialog: Dialog, dialogOptions?: DialogOptions): Subscription {
    ensure(typeof dialog === 'function', label, 'useDialog() takes a function');
    return dialogs.add(dialog, dialogOptions);
  }

  function handleFor(handleOptions: HandleOptions): AppHandle {
    const { principal, platformRequest, promiseError } = handleOptions;
    const { maskErrors = false, nesting = DEFAULT_LIMITS.nesting } = handleOptions;
    const asked = handleOptions.dialogs === false ? new Dialogs() : dialogs;
    const settings = {
      info,
      onError,
      dialogs: asked,
      principal,
      platformRequest,
      promiseError,
      maskErrors,
      nesting,
    };
    return traced(createLocalHandle(parts, settings), trace$);
  }

  const internals: AppInternals = {
    onError,
    handleFor,
    shareTurns: (turns) => parts.policies.share(turns),
  };
  const app: App = {
    id,
    name,
    register,
    use,
    useDialog,
    events$: contained(parts.events$, onError),
    trace$: contained(trace$, onError),
  };
  return Object.assign(app, { [INTERNALS]: () => internals });
}
