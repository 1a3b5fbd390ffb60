import { Subject, Subscription, type Observable } from 'rxjs';
import type { OnError } from '../protocol/errors.js';
import { withoutUndefined } from '../protocol/frames.js';
import { isAppId, type AppInfo } from '../protocol/shapes.js';
import type { Action, Middleware } from './action.js';
import { ContainedObservable, containedReporter } from './contain.js';
import { ensure } from './definition.js';
import type { InvocationEvent } from './events.js';
import { Lane } from './lane.js';
import { Registry } from './registry.js';
import type { Resource } from './resource.js';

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
  laneOf(action: Action): Lane;
}

/** Clients add a prefix of their own to a tool's name, and several cap the whole at 60 to 64 characters. */
const SAFE_TOOL_NAME_LENGTH = 45;

const internals = new WeakMap<App, AppInternals>();

export function internalsOf(app: App): AppInternals {
  const found = internals.get(app);
  ensure(found, 'Not an app', 'make one with createApp()');
  return found;
}

/** Creates an app with nothing on offer yet. It throws if the id is not valid. */
export function createApp(options: AppOptions): App {
  const { id, name, description, version, iconUrl, onError } = options;
  const label = `App ${JSON.stringify(id)}`;
  ensure(isAppId(id), label, 'its id must match ^[a-z][a-z0-9_]*$, and not be "tesseron", "mcp" or "system"');
  ensure(typeof name === 'string', label, 'it needs a name');
  const origin = options.origin ?? (globalThis.location as Location | undefined)?.origin ?? 'unknown';
  const lanes = new WeakMap<Action, Lane>();
  const state: AppInternals = {
    info: withoutUndefined({ id, name, origin, description, version, iconUrl }),
    actions: new Registry(),
    resources: new Registry(),
    events$: new Subject(),
    onError: containedReporter(onError),
    middleware: [],
    laneOf(action) {
      const lane = lanes.get(action) ?? new Lane(action.concurrency);
      lanes.set(action, lane);
      return lane;
    },
  };

  function warnAbout({ name, input, inputSchema }: Action): void {
    const warn = (warning: string): void => state.onError(new Error(`Action "${name}": ${warning}`));
    if (`${id}__${name}`.length > SAFE_TOOL_NAME_LENGTH) {
      warn(`its tool name ${id}__${name} passes ${SAFE_TOOL_NAME_LENGTH} characters, and some clients will reject it`);
    }
    if (input && !inputSchema)
      warn('its input validator has no Standard JSON Schema, so agents will not see its fields');
  }

  const app: App = {
    id,
    name,
    events$: ContainedObservable.around(state.events$, state.onError),
    register(...offers) {
      const actions = offers.filter((offer) => offer?.kind === 'action');
      const resources = offers.filter((offer) => offer?.kind === 'resource');
      ensure(
        actions.length + resources.length === offers.length,
        label,
        'register() takes the results of action() and resource()',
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
      return new Subscription(() => (state.middleware = state.middleware.filter((other) => other !== entry)));
    },
  };
  internals.set(app, state);
  return app;
}
