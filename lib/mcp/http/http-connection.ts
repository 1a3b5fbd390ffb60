import {
  catchError,
  defer,
  distinctUntilChanged,
  EMPTY,
  exhaustMap,
  interval,
  noop,
  of,
  skip,
  startWith,
  Subject,
  Subscription,
  takeUntil,
  timer,
  type Observable,
} from 'rxjs';
import type { Principal } from '../../core/app/principal.js';
import { tooLate } from '../../protocol/errors.js';
import { DEFAULT_LIMITS } from '../../protocol/limits.js';
import { jsonProblem } from '../../rpc/json.js';
import { PendingRequests } from '../../rpc/pending-requests.js';
import { deadline } from '../../util/operators/deadline.js';
import { firstOf, OnceSubject, type Ending } from '../../util/operators/once-subject.js';
import type { Session } from '../2025/sessions.js';
import { answerMessages } from '../answer-messages.js';
import { ReplicaGone, ReplicaLost } from '../backplane/replicas.js';
import { errorBodyOf, mayHaveRun, refusal, toMcpError } from '../errors.js';
import {
  cancelledId,
  idIsOpen,
  isRequest,
  type McpAnswer,
  type McpMessage,
  type Outgoing,
} from '../messages.js';
import type { Connection } from '../requester.js';
import { ANYONE, type Server } from '../server.js';
import type { ServedApps } from '../settings.js';
import { toNotification } from '../steps.js';
import { inSpan } from '../telemetry.js';
import type { Authentication } from './authentication.js';
import type { Exchange, HttpHeaders } from './exchange.js';
import type { Post } from './post.js';
import { HttpReply, LONGEST_SILENCE_MS } from './reply.js';

/** A token may be revoked while its stream is open. */
const AUTHENTICATE_AGAIN_MS = 50_000;

/** What the endpoint has found out about a request before it is served. */
export interface Admitted {
  readonly server: Server;
  readonly exchange: Exchange;
  readonly post: Post;
  readonly principal: Principal | undefined;
  readonly session: Session | undefined;
  readonly cors: HttpHeaders;
  readonly authentication: Authentication;
  /** Makes a shutdown wait for the response. A listen never ends by itself, so it lets go. */
  readonly hold: Subscription;
}

/** Where the POST of a request, or of a question, hears what later POSTs say about it. */
const topicOf = ({ key }: Session, id: unknown): string => `${key} ${JSON.stringify(id)}`;

/** A question's id is `REPLICA.POST.NUMBER`, so its answer finds the way from any replica. */
const QUESTION_ID = /^(\w{1,20})\.\d{1,20}\./;

let posts = 0;

const rightsOf = (principal: Principal | undefined): unknown =>
  jsonProblem({ principal }, DEFAULT_LIMITS.nesting) ? principal : JSON.stringify(principal);

/** One HTTP request as a source of messages. It lasts until its response has ended, or its client has gone. */
export class HttpConnection implements Connection {
  readonly server: Server;
  readonly principal: Principal | undefined;
  readonly owner: string;
  readonly apps: ServedApps;
  readonly laterApps$ = new Subject<ServedApps>();
  readonly transportClosed$: Ending;
  readonly questions: PendingRequests<McpAnswer>;
  readonly session: Session | undefined;
  readonly http: NonNullable<Connection['http']>;
  readonly observe = inSpan;
  readonly #dropped$ = new OnceSubject<void>();
  readonly #serving = new Subscription();
  readonly #questionPrefix: string;
  readonly #reply: HttpReply;

  constructor(private readonly admitted: Admitted) {
    const { server, exchange, post, principal, session, cors, authentication } = admitted;
    const accept = exchange.header('accept');
    const takesEvents = accept === undefined || /text\/event-stream|text\/\*|\*\/\*/i.test(accept);
    this.server = server;
    this.principal = principal;
    this.owner = principal?.id ?? ANYONE;
    this.apps = server.settings.appsFor(principal, exchange.platformRequest);
    this.session = session;
    this.http = { header: exchange.header, takesEvents };
    this.transportClosed$ = firstOf(server.shutdown.closed$, this.#dropped$);
    this.#questionPrefix = `${server.replicas.id}.${++posts}.`;
    this.questions = new PendingRequests(this.transportClosed$, this.#questionPrefix);
    this.#reply = new HttpReply(
      exchange,
      { ...cors },
      {
        server,
        owner: this.owner,
        awaited: exchange.method === 'GET' ? Infinity : post.messages.filter(isRequest).length,
        isBatch: post.isBatch,
        takesEvents,
        headersFor: (error) => authentication.headersFor(error),
      },
    );
    exchange.lifetime.add(() => this.#drop());
  }

  onSession({ id }: Session): void {
    this.#reply.headers['mcp-session-id'] = id;
  }

  /** Answers a POST's requests. The cancels and answers of a session come in later POSTs. */
  servePost(): void {
    const { server, session } = this;
    const { post } = this.admitted;
    const requests = post.messages.filter(isRequest);
    if (session && requests.some(({ id }) => server.replicas.isHeardHere(topicOf(session, id))))
      throw idIsOpen();
    const isListen = requests[0]?.method === 'subscriptions/listen';

    const messages$ = new Subject<McpMessage>();
    this.#serving.add(
      messages$.pipe(answerMessages(this)).subscribe((outgoing) => this.#send(outgoing)),
    );
    for (const request of requests) messages$.next(request);
    if (requests.length === 0) this.#reply.end();
    // Most requests are answered by now, and need nothing of what follows.
    if (this.#reply.hasEnded) return;

    // A 2025 client sees at once that its request has arrived, unless Redis may yet call for a 503.
    this.#stayOpen(session && !server.settings.backplane ? 0 : LONGEST_SILENCE_MS, isListen);
    if (!session) return;
    for (const id of [this.#questionPrefix, ...requests.map((request) => request.id)])
      this.#serving.add(
        server.replicas
          .heard$<McpMessage>(topicOf(session, id))
          .subscribe((later) => messages$.next(later)),
      );
  }

  /** Serves a session's GET, which is a listen that the server starts. */
  serveNotices(session: Session): void {
    if (!this.http.takesEvents) throw refusal(406, 'To listen, accept text/event-stream');
    const end = (): void => this.#end();
    this.#stayOpen(LONGEST_SILENCE_MS, true);
    this.#serving.add(
      session
        .notices$(this, true)
        .pipe(takeUntil(this.server.shutdown.closed$))
        .subscribe({
          next: (notice) => this.#send({ frame: toNotification(notice, session) }),
          error: end,
          complete: end,
        }),
    );
    this.#reply.keepAlive();
  }

  #send(outgoing: Outgoing): void {
    this.#reply.send(outgoing);
    if (this.#reply.hasEnded) this.#serving.unsubscribe();
  }

  #stayOpen(firstBeatMs: number, isListen: boolean): void {
    const { session } = this;
    if (isListen) this.admitted.hold.unsubscribe();
    this.#serving.add(
      timer(firstBeatMs, LONGEST_SILENCE_MS).subscribe(() => this.#reply.keepAlive()),
    );
    if (this.principal) this.#serving.add(this.#authenticateAgain(isListen));
    this.#serving.add(session?.keepOpen());
    this.#serving.add(session?.ended$.listen({ next: () => this.#end(), complete: noop }));
  }

  /** A refusal ends the response. A fault of `authenticate` ends only a listen, which loses no work. */
  #authenticateAgain(isListen: boolean): Subscription {
    const { server, exchange, authentication } = this.admitted;
    const again$ = defer(() => authentication.principal$(exchange)).pipe(
      deadline(AUTHENTICATE_AGAIN_MS / 5, tooLate('authenticate did not answer')),
      catchError((error: unknown) =>
        isListen || toMcpError(error).details.status === 401 ? of(undefined) : EMPTY,
      ),
    );
    return interval(AUTHENTICATE_AGAIN_MS)
      .pipe(
        exhaustMap(() => again$),
        startWith(this.principal),
        distinctUntilChanged(Object.is, rightsOf),
        skip(1),
      )
      .subscribe((principal) =>
        principal?.id === this.owner
          ? this.laterApps$.next(server.settings.appsFor(principal, exchange.platformRequest))
          : this.#end(),
      );
  }

  #end(): void {
    this.#drop();
    this.#reply.end();
  }

  #drop(): void {
    this.#dropped$.next();
    this.#serving.unsubscribe();
  }
}

/** Takes a session's cancel or answer to the POST that waits for it, on whichever replica that is. */
export function passOn$(
  message: McpMessage,
  { server: { replicas }, session, principal }: Admitted,
): Observable<unknown> {
  const cancelled = cancelledId(message);
  if (!session) return EMPTY;
  if (cancelled !== undefined) {
    const cancel = {
      kind: 'call',
      method: 'notifications/cancelled',
      params: { requestId: cancelled },
    };
    return replicas.announce$(topicOf(session, cancelled), cancel);
  }
  const [prefix, replica] =
    (message.kind === 'response' && QUESTION_ID.exec(String(message.id))) || [];
  if (message.kind !== 'response' || !replica) return EMPTY;
  const answer = { ...message, error: message.error && errorBodyOf(message.error), principal };
  return replicas.tell$(replica, topicOf(session, prefix), answer).pipe(
    catchError((error: unknown) => {
      if (error instanceof ReplicaLost) throw mayHaveRun();
      if (!(error instanceof ReplicaGone)) throw error;
      throw refusal(
        410,
        'The server process that asked this question has stopped, and its call with it. Nothing was run.',
      );
    }),
  );
}
