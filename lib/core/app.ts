import { Subject, Subscription, type Observable } from 'rxjs';
import { ensure, type OnError } from '../protocol/errors.js';
import { withoutUndefined } from '../protocol/json-values.js';
import type { AppInfo } from '../protocol/host-shapes.js';
import { isAppId } from '../protocol/shapes.js';
import type { Action, Middleware } from './action.js';
import { contained, containedReporter } from '../util/contain.js';
import type { InvocationEvent } from './events.js';
import type { Lane } from '../host/lane.js';
import { createRegistry, type Registry } from './registry.js';
import type { Resource } from './resource.js';

/** What `createApp()` takes. */
export interface AppOptions {
  /** Lower-case letters, digits and `_`, starting with a letter. It prefixes the app's tools. */
  readonly id: string;
  /** The name that people see. */
  readonly name: string;
  readonly description?: string;
  readonly version?: string;
  readonly iconUrl?: string;
  /** Default: the page's origin, else `'unknown'`. */
  readonly origin?: string;
  /** Hears warnings, and faults that have no caller to fail. Default: a warning on the console. */
  readonly onError?: (error: unknown) => void;
}

/** What an app offers to agents. It holds no connection: `listen`, `connect` and `session` do. */
export interface App {
  readonly id: string;
  readonly name: string;
  /** Offers actions and resources, until the Subscription ends. Of one name, the newest live registration counts. */
  readonly register: (...offers: (Action | Resource)[]) => Subscription;
  /** Wraps every call, until the Subscription ends. The first middleware is the outermost. */
  readonly use: (middleware: Middleware) => Subscription;
  /** What agents are doing, for UIs and telemetry. */
  readonly events$: Observable<InvocationEvent>;
}

export interface AppInternals {
  readonly info: AppInfo;
  readonly actions: Registry<Action>;
  readonly resources: Registry<Resource>;
  readonly events$: Subject<InvocationEvent>;
  /** Never throws. */
  readonly onError: OnError;
  middleware: readonly Middleware[];
  readonly lanes: WeakMap<Action, Lane>;
}

/** Clients add a prefix of their own to a tool's name, and several cap the whole at 60 to 64 characters. */
const SAFE_TOOL_NAME_LENGTH = 45;

const internals = new WeakMap<App, AppInternals>();

export function internalsOf(app: App): AppInternals {
  const found = internals.get(app);
  ensure(found, 'Not an app', 'use createApp()');
  return found;
}

/** Creates an app with nothing on offer yet. It throws if the id is not valid. */
export function createApp(options: AppOptions): App {
  const { id, name, description, version, iconUrl, onError } = options;
  const label = `App ${JSON.stringify(id)}`;
  ensure(isAppId(id), label, 'id must match ^[a-z][a-z0-9_]*$, and not be tesseron, mcp or system');
  ensure(typeof name === 'string', label, 'name must be a string');
  const origin =
    options.origin ?? (globalThis.location as Location | undefined)?.origin ?? 'unknown';

  const state: AppInternals = {
    info: withoutUndefined({ id, name, origin, description, version, iconUrl }),
    actions: createRegistry(),
    resources: createRegistry(),
    events$: new Subject(),
    onError: containedReporter(onError),
    middleware: [],
    lanes: new WeakMap(),
  };

  function warnAbout({ name, input, inputSchema }: Action): void {
    const warn = (warning: string): void =>
      state.onError(new Error(`Action "${name}": ${warning}`));
    const toolName = `${id}__${name}`;
    if (toolName.length > SAFE_TOOL_NAME_LENGTH) {
      warn(
        `its tool name ${toolName} passes ${SAFE_TOOL_NAME_LENGTH} characters, which some clients refuse`,
      );
    }
    if (input && !inputSchema)
      warn('its input has no JSON Schema, so agents will not see its fields');
  }

  const app: App = {
    id,
    name,
    events$: contained(state.events$, state.onError),
    register(...offers) {
      const actions = offers.filter((offer) => offer?.kind === 'action');
      const resources = offers.filter((offer) => offer?.kind === 'resource');
      ensure(
        actions.length + resources.length === offers.length,
        label,
        'register() takes an action() or a resource()',
      );
      actions.forEach(warnAbout);
      const registration = new Subscription(state.actions.add(actions));
      registration.add(state.resources.add(resources));
      return registration;
    },
    use(middleware) {
      // Its own function, so that of two uses of one middleware only this one is withdrawn.
      const entry: Middleware = (call, next) => middleware(call, next);
      state.middleware = [...state.middleware, entry];
      return new Subscription(
        () => (state.middleware = state.middleware.filter((other) => other !== entry)),
      );
    },
  };
  internals.set(app, state);
  return app;
}
