import type { Observable, OperatorFunction } from 'rxjs';
import type { Principal } from '../core/app/principal.js';
import type { Caller } from '../core/call/caller.js';
import type { Frame } from '../protocol/frames.js';
import { isId } from '../rpc/classify.js';
import type { PendingRequests } from '../rpc/pending-requests.js';
import { EXACT } from '../tools/mcp-shapes.js';
import type { Ending } from '../util/operators/once-subject.js';
import type { Session } from './2025/sessions.js';
import type { ClientFacts } from './client-facts.js';
import type { McpAnswer, McpParams, McpRequest, Outgoing } from './messages.js';
import type { Server } from './server.js';
import type { ServedApps } from './settings.js';
import type { QuestionStep, Step, Wishes } from './steps.js';

/** One source of messages: a whole stream such as stdio, or one HTTP request. */
export interface Connection {
  readonly server: Server;
  readonly principal: Principal | undefined;
  /** The principal's id, under which all that outlives a request is kept and counted. */
  readonly owner: string;
  /** The apps as this principal may see them. */
  readonly apps: ServedApps;
  /**
   * Emits the new view of the apps whenever the principal's rights change while the connection is
   * open.
   */
  readonly laterApps$: Observable<ServedApps>;
  /** Fires when the connection is lost or the server stops. */
  readonly transportClosed$: Ending;
  /** The questions that were sent to a 2025 client. */
  readonly questions: PendingRequests<McpAnswer>;
  /** The session of a 2025 client, once it has one. */
  readonly session: Session | undefined;
  readonly onSession: (session: Session) => void;
  /** Only an HTTP connection has this. */
  readonly http?: {
    /** Takes a name in lower case. */
    readonly header: (name: string) => string | undefined;
    /** Whether the response may be an event stream, and so carry more than the result. */
    readonly takesEvents: boolean;
  };
  /** Only stdio has it: completes once a 2025 client has handled all that it was sent. */
  readonly handled$?: Observable<QuestionStep> | undefined;
  readonly atomically?: Caller['atomically'];
  /** Runs each request, for telemetry. */
  readonly observe?: Observe | undefined;
}

export type Observe = (
  request: McpRequest,
  connection: Connection,
  answer$: Observable<Outgoing>,
) => Observable<Outgoing>;

/** On whose behalf an app is called: the sender of a request, or the starter of a task. */
export interface Initiator {
  readonly server: Server;
  readonly owner: string;
  readonly client: ClientFacts;
  /** Ends their calls as `'closed'`. */
  readonly closed$: Ending;
  readonly connection?: Connection;
}

/** Who sent one request, with all that it takes to answer them. */
export interface Requester extends Initiator, Wishes {
  readonly connection: Connection;
  readonly request: McpRequest;
  readonly apps: ServedApps;
}

export type McpMethod = (params: McpParams, requester: Requester) => Observable<Step>;

/** All that differs between the revisions before 2026 and the one after. */
export interface Era {
  /** It throws if the request lacks what its era demands. */
  requesterOf(request: McpRequest, connection: Connection): Requester;
  methodFor(requester: Requester): McpMethod | undefined;
  toFrames(requester: Requester): OperatorFunction<Step, Frame>;
}

export function toRequester(
  request: McpRequest,
  connection: Connection,
  { client, closed$, logLevel }: Pick<Requester, 'client' | 'closed$' | 'logLevel'>,
): Requester {
  const { server, owner, apps } = connection;
  const { progressToken, [EXACT.wanted]: isExact } = request.meta;
  return {
    request,
    connection,
    server,
    owner,
    apps,
    client,
    closed$,
    logLevel,
    progressToken: isId(progressToken) ? (progressToken ?? undefined) : undefined,
    isExact: isExact === true && !server.settings.gateway,
  };
}
