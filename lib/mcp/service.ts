import { BehaviorSubject, defer, finalize, Subscription, type Observable } from 'rxjs';
import { transportClosed } from '../protocol/errors.js';
import { OnceSubject } from '../util/once-subject.js';
import { CutResults } from './cut-results.js';
import { ParkedCalls } from './parked-calls.js';
import { Quota } from './quota.js';
import { SamplingDepth } from './sampling-depth.js';
import type { ServerSettings } from './settings.js';
import { ToolTable } from './tool-table.js';

/** Everything that outlives the SDK's `Server`, which may last for just one request. */
export class Service extends Subscription {
  /** Fires when the service stops, which ends its open calls as `'closed'`. */
  readonly closed$ = new OnceSubject<unknown>();
  /** How much a shutdown has yet to wait for. */
  readonly unfinished$ = new BehaviorSubject(0);
  readonly parked = new ParkedCalls();
  readonly sampling = new SamplingDepth();
  readonly tools: ToolTable;
  readonly cutResults: CutResults | undefined;
  readonly subscriptions: Quota;
  readonly #invocations: Quota;

  constructor(readonly settings: ServerSettings) {
    super(() => this.closed$.next(transportClosed()));
    const { resultChars = Infinity, limits } = settings;
    this.tools = new ToolTable(settings);
    this.cutResults = resultChars < Infinity ? new CutResults(resultChars) : undefined;
    this.subscriptions = new Quota('subscriptions', limits?.subscriptions);
    this.#invocations = new Quota('invocations', limits?.invocations);
    this.add(() => this.parked.clear());
    this.add(() => this.cutResults?.clear());
  }

  /** Makes a shutdown wait, until the Subscription ends. */
  hold(): Subscription {
    this.unfinished$.next(this.unfinished$.value + 1);
    return new Subscription(() => this.unfinished$.next(this.unfinished$.value - 1));
  }

  /** Runs the app's code as one of the owner's open invocations, or fails if they have too many. */
  invocation$<T>(owner: string, start: () => Observable<T>): Observable<T> {
    return defer(() => {
      const place = this.#invocations.take(owner);
      place.add(this.hold());
      return defer(start).pipe(finalize(() => place.unsubscribe()));
    });
  }
}
