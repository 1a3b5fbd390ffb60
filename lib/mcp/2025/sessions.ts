import {
  catchError,
  concat,
  defer,
  EMPTY,
  exhaustMap,
  filter,
  from,
  interval,
  map,
  merge,
  mergeMap,
  noop,
  Observable,
  of,
  onErrorResumeNextWith,
  skip,
  skipWhile,
  Subscription,
  switchMap,
  takeUntil,
  tap,
} from 'rxjs';
import { LONGEST_URI } from '../../core/resources/uri-template.js';
import type { OnError } from '../../protocol/errors.js';
import { expiry } from '../../util/operators/deadline.js';
import { OnceSubject } from '../../util/operators/once-subject.js';
import type { SharedState } from '../backplane/backplane.js';
import { Records } from '../backplane/records.js';
import { ReplicaGone, type Replicas } from '../backplane/replicas.js';
import type { ClientFacts } from '../client-facts.js';
import { McpCode, McpError, refusal } from '../errors.js';
import type { McpLimits } from '../limits.js';
import { listChanged, Listener, LISTS, resourceUpdated, type AppsView } from '../state/listener.js';
import { Shelf, type Quota, type Shelved } from '../state/per-principal.js';
import type { NoticeStep } from '../steps.js';

/** Has a field `watch "URI"` for each subscription. */
interface SessionRecord extends Record<`watch ${string}`, string> {
  readonly client: ClientFacts;
  readonly logLevel?: unknown;
  /** The replica that has the session's stream of notices, or had it last. */
  readonly streamAt?: string;
}

/** What the replicas that know a session tell each other. */
type SessionNews =
  | { kind: 'ended' | 'givingWay' | 'inUse' }
  | { kind: 'subscribed' | 'unsubscribed'; uri: string }
  | { kind: 'stream'; stream: string };

/** How long other replicas have to say that a session is in use, before it makes room for a new one. */
const OBJECTION_MS = 2000;

interface SessionServices {
  readonly shared: SharedState;
  readonly replicas: Replicas;
  readonly limits: McpLimits;
  readonly subscriptions: Quota;
  readonly warn: OnError;
}

const watchField = (uri: string): `watch ${string}` => `watch ${JSON.stringify(uri)}`;

const sessionNotFound = (): McpError =>
  new McpError(
    McpCode.SessionNotFound,
    'Session not found: it has expired, or is held by another replica. Initialize again.',
    { status: 404 },
  );

/** What this process knows of a 2025 client's session. The record on the backplane is the truth. */
export class Session extends Subscription implements Shelved {
  readonly chars = 0;
  readonly lifetime: Subscription = this;
  /** Fires when the client has ended the session, on whichever replica. */
  readonly ended$ = new OnceSubject<void>();
  logLevel: unknown = 'debug';
  /** For each URI that was subscribed to here, its place in the principal's quota. */
  readonly #places = new Map<string, Subscription>();
  #listener: Listener | undefined;
  #openRequests = 0;
  #idle = Subscription.EMPTY;

  constructor(
    readonly id: string,
    readonly key: string,
    private readonly owner: string,
    readonly client: ClientFacts,
    private readonly records: Records<SessionRecord>,
    private readonly services: SessionServices,
  ) {
    super(() => [this.#idle, ...this.#places.values()].forEach((held) => held.unsubscribe()));
    this.add(services.replicas.heard$<SessionNews>(key).subscribe((news) => this.#hear(news)));
    this.touch();
  }

  get isIdle(): boolean {
    return this.#openRequests === 0;
  }

  touch(): void {
    this.#idle.unsubscribe();
    this.#idle = expiry(
      this.services.limits.sessionIdleMs,
      () => this.isIdle && this.unsubscribe(),
    );
  }

  /** Keeps the session from expiring or giving way, until the Subscription ends. */
  keepOpen(): Subscription {
    const { sessionIdleMs } = this.services.limits;
    const renewal$ = defer(() => this.records.get$(this.key, { only: [], keepMs: sessionIdleMs }));
    const renewing = interval(Math.min(sessionIdleMs / 2, 60_000))
      .pipe(exhaustMap(() => renewal$.pipe(onErrorResumeNextWith())))
      // A backplane that was restarted empty has lost the session, and the client has to learn that.
      .subscribe((record) => record ?? this.#hear({ kind: 'ended' }));
    this.#openRequests++;
    renewing.add(() => {
      this.#openRequests--;
      if (!this.closed) this.touch();
    });
    return renewing;
  }

  setLogLevel$(level: unknown): Observable<unknown> {
    return this.records
      .update$(this.key, 'logLevel', level)
      .pipe(tap(() => (this.logLevel = level)));
  }

  /** Completes once the replica that has the session's stream is watching. */
  subscribe$(uri: string): Observable<unknown> {
    const { key, records } = this;
    const { subscriptions, replicas } = this.services;
    if (!this.closed && !this.#places.has(uri))
      this.#places.set(uri, subscriptions.take(this.owner));
    return records.update$(key, watchField(uri), uri).pipe(
      switchMap(() => records.get$(key, { only: ['streamAt'] })),
      switchMap((record) =>
        record?.streamAt ? replicas.ask$(record.streamAt, 'watch', [this.owner, key, uri]) : EMPTY,
      ),
      // A replica that has only stalled hears this later. A new stream finds it in the record.
      catchError((error: unknown) => {
        if (!(error instanceof ReplicaGone)) throw error;
        return this.#announce$({ kind: 'subscribed', uri });
      }),
    );
  }

  unsubscribe$(uri: string): Observable<unknown> {
    if (uri.length > LONGEST_URI) return EMPTY;
    return concat(
      this.records.update$(this.key, watchField(uri), undefined),
      this.#announce$({ kind: 'unsubscribed', uri }),
    );
  }

  end$(): Observable<unknown> {
    return concat(this.records.delete$(this.key), this.#announce$({ kind: 'ended' }));
  }

  /** Ends the session, unless another replica has a request of it open. */
  giveWay$(): Observable<unknown> {
    const isObjection = ({ kind }: SessionNews): boolean => kind === 'inUse';
    return this.services.replicas
      .firstReply$<SessionNews>(this.key, { kind: 'givingWay' }, isObjection, OBJECTION_MS)
      .pipe(switchMap((objection) => (objection ? EMPTY : this.end$())));
  }

  watchHere(uri: string): Observable<never> {
    return this.#listener?.watch(uri) ?? EMPTY;
  }

  /**
   * The session's notices, until a newer stream takes over: the client may have lost this one
   * unnoticed. Whatever could have changed while it had no stream is announced first.
   */
  notices$(view: AppsView, hasPrompts: boolean): Observable<NoticeStep> {
    const { key, records } = this;
    const { replicas, warn } = this.services;
    const lists = LISTS.filter((list) => hasPrompts || list !== 'prompts');
    const stream = crypto.randomUUID();
    const replaced$ = replicas.heard$<SessionNews>(key).pipe(
      filter((news) => news.kind === 'stream'),
      skipWhile((news) => news.stream !== stream),
      skip(1),
    );
    const notices$ = new Observable<NoticeStep>((subscriber) => {
      const tell = (notice: NoticeStep): void => subscriber.next(notice);
      const isTakingOver = this.#listener?.closed === false;
      const listener = (this.#listener = new Listener(view, lists, tell, warn));
      subscriber.add(listener);
      const watchLate$ = (uri: string): Observable<unknown> =>
        concat(listener.watch(uri), of(resourceUpdated(uri))).pipe(tap(tell));
      const subscribedMeanwhile$ = replicas
        .heard$<SessionNews>(key)
        .pipe(mergeMap((news) => (news.kind === 'subscribed' ? watchLate$(news.uri) : EMPTY)));
      const resume$ = (record: SessionRecord | undefined): Observable<unknown> => {
        const uris = Object.entries(record ?? {}).flatMap(([field, uri]) =>
          field.startsWith('watch ') ? [String(uri)] : [],
        );
        return from(uris).pipe(mergeMap(watchLate$));
      };
      const hadStream$ = records
        .get$(key, { only: ['streamAt'] })
        .pipe(map((record) => !!record?.streamAt));
      const resumed$ = hadStream$.pipe(
        switchMap((hadStream) =>
          // The record is read after it names this replica, so no subscription falls in between.
          concat(
            records.update$(key, 'streamAt', replicas.id),
            this.#announce$({ kind: 'stream', stream }),
            records.get$(key).pipe(switchMap(resume$)),
            from(hadStream && !isTakingOver ? lists : []).pipe(map(listChanged), tap(tell)),
          ),
        ),
      );
      return merge(resumed$, subscribedMeanwhile$).subscribe({
        error: (error: unknown) => subscriber.error(error),
      });
    });
    return notices$.pipe(takeUntil(replaced$));
  }

  #announce$(news: SessionNews): Observable<unknown> {
    return defer(() => this.services.replicas.announce$(this.key, news));
  }

  #hear(news: SessionNews): void {
    if (news.kind === 'ended') {
      this.ended$.next();
      this.unsubscribe();
    } else if (news.kind === 'givingWay' && !this.isIdle) {
      this.services.replicas.announce(this.key, { kind: 'inUse' } satisfies SessionNews);
    } else if (news.kind === 'unsubscribed') {
      this.#listener?.stop(news.uri);
      this.#places.get(news.uri)?.unsubscribe();
      this.#places.delete(news.uri);
    }
  }
}

/** The sessions of 2025 clients. A session exists only for the principal that opened it. */
export class Sessions extends Subscription {
  readonly #records: Records<SessionRecord>;
  readonly #known: Shelf<Session>;

  constructor(private readonly services: SessionServices) {
    super();
    this.#records = new Records(services.shared, 'session');
    this.add((this.#known = new Shelf({ entries: services.limits.sessions, chars: Infinity })));
    services.replicas.serve(
      'watch',
      ([owner, key, uri]: [string, string, string]) =>
        this.#known.get(owner, key)?.watchHere(uri) ?? EMPTY,
    );
  }

  open$(owner: string, client: ClientFacts): Observable<Session> {
    const { sessions, sessionIdleMs } = this.services.limits;
    // Most clients leave without a DELETE, so a session with no open request gives way.
    const hasRoom = this.#known.makeRoom(owner, 0, (session) => {
      if (!session.isIdle) return;
      this.add(session.giveWay$().subscribe({ error: noop }));
      session.unsubscribe();
    });
    if (!hasRoom) throw refusal(429, `Too many open sessions: limits.sessions is ${sessions}`);
    const id = crypto.randomUUID();
    const session = this.#meet(owner, id, this.#records.keyOf(owner, id), client);
    return this.#records.set$(session.key, { client }, sessionIdleMs).pipe(
      tap({ error: () => session.unsubscribe() }),
      map(() => session),
    );
  }

  /** It makes one trip to the backplane, which also keeps the session for longer. */
  find$(owner: string, id: string): Observable<Session> {
    const key = this.#records.keyOf(owner, id);
    const known = this.#known.get(owner, key);
    const only = known ? ['logLevel'] : ['logLevel', 'client'];
    return this.#records.get$(key, { only, keepMs: this.services.limits.sessionIdleMs }).pipe(
      map((record) => {
        if (!record) throw sessionNotFound();
        const session =
          this.#known.get(owner, key) ?? this.#meet(owner, id, key, known?.client ?? record.client);
        session.logLevel = record.logLevel ?? 'debug';
        session.touch();
        this.#known.touch(owner, key, session);
        return session;
      }),
    );
  }

  #meet(owner: string, id: string, key: string, client: ClientFacts): Session {
    const session = new Session(id, key, owner, client, this.#records, this.services);
    this.#known.put(owner, key, session);
    return session;
  }
}
