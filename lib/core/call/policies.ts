import {
  BehaviorSubject,
  defer,
  filter,
  finalize,
  NEVER,
  Subscription,
  switchMap,
  type Observable,
} from 'rxjs';
import { ErrorCode, handlerError, TesseronError } from '../../protocol/errors.js';
import { canonicalJson } from '../../protocol/json-values.js';
import { inTurn, turns$ } from '../../util/operators/taking-turns.js';
import { cancel, endIfNoLongerOffered } from './call.js';
import { isOpen, type OpenCall } from './open-call.js';

/** What a call does when its action is already running, after the RxJS operator of that name. */
export type Concurrency = 'merge' | 'concat' | 'switch' | 'exhaust';

/** A call that has its turn in this process, and wants it among all replicas. */
export interface TurnRequest {
  readonly key: string;
  readonly policy: Concurrency;
  readonly call: OpenCall;
}

/** Emits when the call may start, or fails. The turn lasts until it is unsubscribed. */
export type SharedTurns = (request: TurnRequest) => Observable<unknown>;

const STILL_RUNNING = 'an earlier call has ended, but its async handler is still running';

/** A call that waits for its turn or has it, with the number of its Promises that are pending. */
interface Member {
  readonly call: OpenCall;
  readonly promises$: BehaviorSubject<number>;
}

interface Queue {
  readonly members: Set<Member>;
  readonly turn$: Observable<void>;
}

const lingers = ({ call, promises$ }: Member): boolean => !isOpen(call) && promises$.value > 0;

/**
 * Holds one app's calls to their concurrency policies, by the action's name. `concatMap` and its
 * kin cannot answer a call that they drop, or withdraw one that waits.
 */
export class Policies {
  readonly #queues = new Map<string, Queue>();
  /**
   * Only the first entry is used. Two servers of one app would otherwise wait for each other's
   * leases.
   */
  readonly #shared = new Set<SharedTurns>();

  /** Makes the policies span replicas, until the Subscription ends. */
  share(turns: SharedTurns): Subscription {
    this.#shared.add(turns);
    return new Subscription(() => this.#shared.delete(turns));
  }

  /** Keeps a slow validation from letting a caller's later call overtake an earlier one. */
  inArrivalOrder$<T>(call: OpenCall, validation$: Observable<T>): Observable<T> {
    const key = keyOf(call, 'validation', call.settings.principal?.id);
    return validation$.pipe(inTurn(this.#turn$(key, memberOf(call))));
  }

  admit$<T>(
    call: OpenCall,
    concurrency: Concurrency,
    concurrencyKey: unknown,
    work$: Observable<T>,
  ): Observable<T> {
    // A task that starts again would be refused for the turn that its last run still holds.
    const policy = concurrency === 'exhaust' && call.task?.isRestart ? 'concat' : concurrency;
    // `concat` and `exhaust` guard what users share. Nobody may cancel another's call.
    const owner = policy === 'switch' ? call.settings.principal?.id : undefined;
    const key = keyOf(call, 'work', owner, String(concurrencyKey));
    // Only the replicas together know whether a task that starts again is still the newest call.
    const keyHere = policy === 'switch' && call.task?.isRestart ? `${key} ${call.task.id}` : key;
    const member = memberOf(call);
    const others = (): Member[] => [...(this.#queues.get(keyHere)?.members ?? [])];
    if (policy === 'switch') replaceAll(others());
    if (policy === 'exhaust') refuseIfBusy(call, others());
    // A cancel cannot stop a Promise, so its work would overlap the next call's.
    if (policy !== 'switch') call.onPromise = (promise) => count(promise, member.promises$);
    call.explainWait = () => (others().some(lingers) ? STILL_RUNNING : undefined);

    const [shared$] = this.#shared;
    const here$ = this.#turn$(keyHere, member);
    const turn$ = shared$ ? here$.pipe(switchMap(() => shared$({ key, policy, call }))) : here$;

    return defer(() => {
      endIfNoLongerOffered(call);
      // A call whose turn comes just as its deadline passes never starts.
      return call.deadline.hasPassed ? NEVER : work$;
    }).pipe(inTurn(turn$, member.promises$.pipe(filter((left) => left === 0))));
  }

  #turn$(key: string, member: Member): Observable<void> {
    return defer(() => {
      const queue = this.#queues.get(key) ?? { members: new Set(), turn$: turns$() };
      this.#queues.set(key, queue);
      queue.members.add(member);
      return queue.turn$.pipe(
        finalize(() => {
          queue.members.delete(member);
          if (queue.members.size === 0 && this.#queues.get(key) === queue) this.#queues.delete(key);
        }),
      );
    });
  }
}

const keyOf = ({ report }: OpenCall, ...sharedBy: unknown[]): string =>
  JSON.stringify([report.actionName, ...sharedBy]);

const memberOf = (call: OpenCall): Member => ({ call, promises$: new BehaviorSubject(0) });

function count(promise: PromiseLike<unknown>, pending$: BehaviorSubject<number>): void {
  const onSettled = (): void => pending$.next(pending$.value - 1);
  pending$.next(pending$.value + 1);
  promise.then(onSettled, onSettled);
}

export const replace = (call: OpenCall): void =>
  cancel(call, 'cancelled', new TesseronError(ErrorCode.Cancelled, 'Replaced by a newer call'));

/** The newest call is cancelled first. Otherwise each cancel would give the next call its turn. */
function replaceAll(earlier: Member[]): void {
  for (const { call } of earlier.reverse()) replace(call);
}

/** A text that is equal for two calls if the same principal made them with the same input. */
export const identityOf = ({ settings, input }: OpenCall): string =>
  canonicalJson([settings.principal?.id, input]);

export const busyError = ({ report }: OpenCall): TesseronError =>
  handlerError(`${report.actionName} is busy with an earlier call`);

/**
 * An agent that left at a question, and now makes the same call anew, will not come back for the
 * earlier call.
 */
const isRetryOf = (earlier: OpenCall, call: OpenCall): boolean =>
  earlier.caller.isAway === true && identityOf(earlier) === identityOf(call);

function refuseIfBusy(call: OpenCall, earlier: Member[]): void {
  const open = earlier.filter((member) => isOpen(member.call));
  if (!open.every((member) => isRetryOf(member.call, call))) throw busyError(call);
  if (earlier.some(lingers))
    throw handlerError(`${call.report.actionName} is busy: ${STILL_RUNNING}`);
  replaceAll(open);
}
