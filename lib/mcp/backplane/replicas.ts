import {
  catchError,
  connect,
  debounceTime,
  defer,
  delay,
  EMPTY,
  endWith,
  exhaustMap,
  filter,
  interval,
  map,
  merge,
  mergeMap,
  noop,
  Observable,
  of,
  repeat,
  retry,
  startWith,
  Subscription,
  switchMap,
  take,
  takeUntil,
  takeWhile,
  tap,
  throwError,
} from 'rxjs';
import type { TesseronError } from '../../protocol/errors.js';
import { isRecord } from '../../protocol/json-values.js';
import { demultiplex } from '../../rpc/demultiplex.js';
import { parseFrame } from '../../rpc/json.js';
import { PendingRequests } from '../../rpc/pending-requests.js';
import { KeyedSubject } from '../../util/operators/keyed-subject.js';
import { OnceSubject } from '../../util/operators/once-subject.js';
import { errorBodyOf, McpError, toMcpError, type ErrorDetails } from '../errors.js';
import type { SharedState } from './backplane.js';

const EVERYONE = 'replicas';
const REPLICA_ID = /^[\da-f]{12}$/;
/** A replica that has just started or reconnected may not be listening yet, so a ping is repeated. */
const PINGS = 6;
const PING_PATIENCE_MS = 300;
const HEARTBEAT_MS = 2000;
/** A handler may block its process for some seconds, and Redis may pause. */
const HEARTBEAT_RETRIES = 2;
/** A stream whose asker has been silent for this long is ended. */
const ABANDONED_MS = 30_000;

/** The replica that has a call does not answer: it has stopped, died or never been. */
export class ReplicaGone extends Error {}

/** The replica fell silent after it was sent the request, so it may have acted on it. */
export class ReplicaLost extends ReplicaGone {}

/** What one replica sends another. `stream` names an exchange, and is unique among all replicas. */
type ReplicaFrame = { from: string; stream?: string | undefined } & (
  | { kind: 'ping' | 'pong'; id: string | number }
  | { kind: 'open'; service: string; request: unknown }
  | { kind: 'next'; value: unknown }
  | { kind: 'error'; code: number; message: string; details: ErrorDetails }
  | { kind: 'complete' | 'cancel' }
);

type Addressed = readonly [to: string, frame: ReplicaFrame];
type RequestServer = (request: never) => Observable<unknown>;

/** How the replicas of an app reach each other. Between two of them, values travel as JSON. */
export class Replicas extends Subscription {
  readonly id = crypto.randomUUID().slice(-12);
  readonly #topics = new KeyedSubject<unknown>();
  readonly #services = new Map<string, RequestServer>();
  readonly #replies = new KeyedSubject<ReplicaFrame>();
  readonly #pings: PendingRequests<unknown>;
  #streams = 0;

  /** `isAlone` says that there is no other replica to wait for. */
  constructor(
    private readonly shared: SharedState,
    private readonly isAlone: boolean,
  ) {
    super();
    const transportClosed$ = new OnceSubject<void>();
    this.add(() => transportClosed$.next());
    this.#pings = new PendingRequests(transportClosed$);
    this.add(
      this.#received$<{ topic: string; news: unknown }>(EVERYONE).subscribe(({ topic, news }) =>
        this.#topics.next(topic, news),
      ),
    );
    this.serve('tell', ([topic, news]: [string, unknown]) => of(this.#topics.next(topic, news)));
    this.add(this.#answers$().subscribe(([to, frame]) => this.#sendUnwatched(to, frame)));
  }

  /** Tells every replica, this one too. All of them hear announcements in the same order. */
  announce$(topic: string, news: unknown): Observable<unknown> {
    return this.shared.publish$(EVERYONE, JSON.stringify({ topic, news }));
  }

  /** Announces without waiting, for news whose loss the replicas can do without. */
  announce(topic: string, news: unknown): void {
    this.announce$(topic, news).subscribe({ error: noop });
  }

  /** Announces, and gives the first reply on that topic, or `undefined` if none comes in time. */
  firstReply$<News>(
    topic: string,
    news: News,
    isReply: (news: News) => boolean,
    patienceMs: number,
  ): Observable<News | undefined> {
    if (this.isAlone) return of(undefined);
    const silence$ = this.announce$(topic, news).pipe(
      delay(patienceMs),
      map(() => undefined),
    );
    return merge(this.heard$<News>(topic).pipe(filter(isReply)), silence$).pipe(take(1));
  }

  /** Tells one replica, and emits once it has heard. */
  tell$(replica: string, topic: string, news: unknown): Observable<unknown> {
    return this.ask$(replica, 'tell', [topic, news]);
  }

  heard$<News>(topic: string): Observable<News> {
    return this.#topics.of$(topic) as Observable<News>;
  }

  isHeardHere(topic: string): boolean {
    return this.#topics.isObserved(topic);
  }

  serve(name: string, service: RequestServer): void {
    this.#services.set(name, service);
  }

  /** Subscribes to a service of one replica. It fails with `ReplicaGone` if that does not answer. */
  ask$<T>(replica: string, service: string, request: unknown): Observable<T> {
    if (replica === this.id) return this.#serve$(service, request) as Observable<T>;
    if (this.isAlone || !REPLICA_ID.test(replica)) return throwError(() => new ReplicaGone());
    // The ping goes first, or a frozen replica could wake up and act on what was reported as failed.
    return this.#ping$(replica).pipe(switchMap(() => this.#stream$<T>(replica, service, request)));
  }

  #serve$(service: string, request: unknown): Observable<unknown> {
    return defer(
      () => this.#services.get(service)?.(request as never) ?? throwError(() => new ReplicaGone()),
    );
  }

  #stream$<T>(replica: string, service: string, request: unknown): Observable<T> {
    return new Observable((subscriber) => {
      const stream = `${this.id}.${++this.#streams}`;
      const from = this.id;
      const heartbeat$ = interval(HEARTBEAT_MS).pipe(
        exhaustMap(() => this.#ping$(replica, stream).pipe(retry(HEARTBEAT_RETRIES))),
      );
      const open$ = this.#send$(replica, { kind: 'open', from, stream, service, request });
      subscriber.add(() => this.#sendUnwatched(replica, { kind: 'cancel', from, stream }));
      subscriber.add(
        this.#replies.of$(stream).subscribe((reply) => {
          if (reply.kind === 'next') subscriber.next(reply.value as T);
          else if (reply.kind === 'error')
            subscriber.error(new McpError(reply.code, reply.message, reply.details));
          else subscriber.complete();
        }),
      );
      return merge(heartbeat$, open$).subscribe({
        error: () => subscriber.error(new ReplicaLost()),
      });
    });
  }

  /**
   * A ping that names a `stream` is answered only while that stream is open. So it also reveals a
   * lost frame.
   */
  #ping$(replica: string, stream?: string): Observable<unknown> {
    return this.#pings.request$((id, waiting) => {
      const sent$ = this.#send$(replica, { kind: 'ping', from: this.id, id, stream });
      waiting.add(
        sent$.pipe(delay(PING_PATIENCE_MS), repeat(PINGS)).subscribe({
          complete: () => waiting.error(new ReplicaGone()),
          error: (error: unknown) => waiting.error(error),
        }),
      );
    });
  }

  /** From the frames of other replicas to this one's answers, demultiplexed by stream. */
  #answers$(): Observable<Addressed> {
    const from = this.id;
    return this.#received$<ReplicaFrame>(from).pipe(
      tap((frame) => {
        if (frame.kind === 'pong') this.#pings.settle(frame.id, true);
        else if (['next', 'error', 'complete'].includes(frame.kind))
          this.#replies.next(frame.stream!, frame);
      }),
      demultiplex({
        keyOf: (frame) => frame.stream ?? frame,
        opens: (frame): frame is ReplicaFrame =>
          frame.kind === 'open' || (frame.kind === 'ping' && !frame.stream),
        limit: Infinity,
        refusal: (first): Addressed => [first.from, { kind: 'cancel', from, stream: first.stream }],
        open: (first, later$) =>
          first.kind === 'open' ? this.#replies$(first, later$) : pongs$(of(first), from),
        project: (frame, first): Addressed => [first.from, frame],
      }),
    );
  }

  #replies$(
    { stream, service, request }: Extract<ReplicaFrame, { kind: 'open' }>,
    later$: Observable<ReplicaFrame>,
  ): Observable<ReplicaFrame> {
    const from = this.id;
    const values$ = this.#serve$(service, request).pipe(
      map((value): ReplicaFrame => ({ kind: 'next', from, stream, value })),
      endWith<ReplicaFrame, ReplicaFrame[]>({ kind: 'complete', from, stream }),
      catchError((thrown: unknown) => {
        const { code, message, details } = toMcpError(thrown);
        const cause = details.cause && (errorBodyOf(details.cause) as TesseronError);
        return of<ReplicaFrame>({
          kind: 'error',
          from,
          stream,
          code,
          message,
          details: { ...details, cause },
        });
      }),
    );
    return later$.pipe(
      connect((frames$) =>
        merge(pongs$(frames$, from), values$).pipe(
          takeUntil(frames$.pipe(filter(({ kind }) => kind === 'cancel'))),
          takeUntil(frames$.pipe(startWith(undefined), debounceTime(ABANDONED_MS))),
        ),
      ),
      takeWhile(({ kind }) => kind === 'next' || kind === 'pong', true),
    );
  }

  #send$(replica: string, frame: ReplicaFrame): Observable<unknown> {
    return defer(() => this.shared.publish$(replica, JSON.stringify(frame)));
  }

  /** The other replica notices a lost frame by its heartbeat. */
  #sendUnwatched(replica: string, frame: ReplicaFrame): void {
    this.#send$(replica, frame).subscribe({ error: noop });
  }

  #received$<T>(channel: string): Observable<T> {
    return this.shared.channel$(channel).pipe(map(parseFrame), filter(isRecord)) as Observable<T>;
  }
}

const pongs$ = (frames$: Observable<ReplicaFrame>, from: string): Observable<ReplicaFrame> =>
  frames$.pipe(
    mergeMap((frame) =>
      frame.kind === 'ping' ? of<ReplicaFrame>({ kind: 'pong', from, id: frame.id }) : EMPTY,
    ),
  );
