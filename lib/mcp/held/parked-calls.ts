import {
  catchError,
  connect,
  EMPTY,
  filter,
  finalize,
  map,
  merge,
  Observable,
  Subscription,
  switchMap,
  takeWhile,
  timer,
} from 'rxjs';
import { cancelledByAgent } from '../../protocol/errors.js';
import { canonicalJson } from '../../protocol/json-values.js';
import { expiry } from '../../util/operators/deadline.js';
import { sha256Of } from '../../util/sha256.js';
import { ReplicaGone, ReplicaLost, type Replicas } from '../backplane/replicas.js';
import { invalidParams, mayHaveRun, type McpError } from '../errors.js';
import { Shelf, type Shelved } from '../state/per-principal.js';
import { resultStep, type Step } from '../steps.js';
import { HeldCall, type Answers, type OpenQuestions } from './held-call.js';

const PARKED_MS = 60 * 60_000;
const LONGEST_STATE = 200;

/** What a round's request asks for. */
export interface Asked {
  /** The JSON of its method, name and arguments. */
  readonly text: string;
  /** How much more of the request a parked call would keep. */
  readonly otherChars: () => number;
}

/** A call between two of its rounds. */
interface Parked extends Shelved {
  readonly call: HeldCall<object>;
  /** Stands for the method, the name and the arguments, which every round has to repeat. */
  readonly binding: string;
  /** The keys of the questions that the client left with. */
  readonly shown: string[];
}

/** A client's return to a parked call. */
interface Return extends Answers {
  readonly owner: string;
  readonly isCancel: boolean;
}

const bindingOf = ({ text }: Asked): string => sha256Of(canonicalJson(JSON.parse(text)));

const refusedState = (why: string): McpError =>
  invalidParams(`${why} Nothing was run again.`, { data: { reason: 'invalid_request_state' } });

/**
 * The calls of 2026 clients that wait for their answers. A call stays on the replica that runs it.
 * Its request state names that replica, cannot be guessed, and is good for one return.
 */
export class ParkedCalls extends Subscription {
  readonly #parked = new Shelf<Parked>({ entries: 1000, chars: 64_000_000 });

  /** `gatherMs` is how long a question waits for others, since each round counts against a client's ten. */
  constructor(
    private readonly replicas: Replicas,
    private readonly gatherMs: number,
  ) {
    super();
    this.add(this.#parked);
    replicas.serve('resume', ([state, binding, back]: [string, string, Return]) =>
      this.#resumeHere$(state, binding, back),
    );
  }

  /** The first round of a call. */
  start$(owner: string, asked: Asked, steps$: Observable<Step>): Observable<Step> {
    return new Observable((request) => {
      const work = new Subscription();
      // Most calls ask nothing, and so are never held.
      let held: HeldCall<object> | undefined;
      const hold = (): HeldCall<object> => {
        const call = new HeldCall<object>();
        call.add(work);
        const chars = asked.text.length + asked.otherChars();
        this.#round$(owner, { call, binding: bindingOf(asked), chars }).subscribe(request);
        return call;
      };
      request.add(() => held ?? work.unsubscribe());
      work.add(
        steps$.subscribe({
          next(step) {
            if (step.type === 'question') held ??= hold();
            (held ?? request).next(step);
          },
          error: (error: unknown) => (held ?? request).error(error),
          complete: () => held ?? request.complete(),
        }),
      );
    });
  }

  /** A later round, on whichever replica has the call. If that has gone, a task is joined anew. */
  resume$(
    state: string,
    asked: Asked,
    back: Return,
    join$: (taskId: string) => Observable<Step>,
  ): Observable<Step> {
    const given = state.slice(0, LONGEST_STATE);
    const [replica = '', , taskId, taskBinding] = given.split('.');
    const binding = bindingOf(asked);
    return this.replicas.ask$<Step>(replica, 'resume', [given, binding, back]).pipe(
      catchError((error: unknown) => {
        if (!(error instanceof ReplicaGone)) throw error;
        if (taskId && taskBinding === binding) return this.start$(back.owner, asked, join$(taskId));
        if (error instanceof ReplicaLost) throw mayHaveRun();
        throw refusedState(
          'The server process that issued that requestState does not answer: it has stopped, ' +
            'or it is another replica that shares no backplane with this one.',
        );
      }),
    );
  }

  #resumeHere$(state: string, binding: string, back: Return): Observable<Step> {
    const parked = this.#parked.get(back.owner, state);
    if (parked?.binding !== binding)
      throw refusedState(
        parked
          ? 'That requestState is for a call with another name or other arguments, so for this one it is unknown, spent or expired.'
          : 'This call is over: its requestState is unknown, spent or expired.',
      );
    parked.lifetime.unsubscribe();
    if (back.isCancel) {
      parked.call.unsubscribe();
      throw cancelledByAgent();
    }
    parked.call.answer(back, parked.shown);
    return this.#round$(back.owner, parked);
  }

  /** Carries the call until it ends or has questions. A request that ends before either cancels it. */
  #round$(owner: string, round: Pick<Parked, 'call' | 'binding' | 'chars'>): Observable<Step> {
    let isParked = false;
    const park$ = (questions: OpenQuestions): Observable<Step> =>
      timer(this.gatherMs).pipe(
        map(() => {
          isParked = true;
          const requestState = this.#park(owner, { ...round, shown: Object.keys(questions) });
          return resultStep({
            resultType: 'input_required',
            inputRequests: questions,
            requestState,
          });
        }),
      );
    return round.call.attach$().pipe(
      connect((events$) =>
        merge(
          events$.pipe(filter((event) => event.type !== 'questions')),
          events$.pipe(
            filter((event) => event.type === 'questions'),
            switchMap(({ questions }) =>
              Object.keys(questions).length > 0 ? park$(questions) : EMPTY,
            ),
          ),
        ),
      ),
      takeWhile(({ type }) => type !== 'result', true),
      finalize(() => isParked || round.call.unsubscribe()),
    );
  }

  #park(owner: string, parked: Omit<Parked, 'lifetime'>): string {
    const { call, chars } = parked;
    // A result that nobody came back for goes first, and only then a call that still waits.
    this.#parked.makeRoom(
      owner,
      chars,
      (older) => older.call.state$.value.ending && older.call.unsubscribe(),
    );
    this.#parked.makeRoom(owner, chars, (older) => older.call.unsubscribe());
    const ofTask = call.taskId ? [call.taskId, parked.binding] : [];
    const state = [this.replicas.id, crypto.randomUUID(), ...ofTask].join('.');
    const lifetime = expiry(PARKED_MS, () => call.unsubscribe());
    this.#parked.put(owner, state, { ...parked, lifetime });
    call.add(lifetime);
    call.markAway();
    return state;
  }
}
