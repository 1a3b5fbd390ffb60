import { Observable } from 'rxjs';
import type { Shutdown } from '../util/operators/shutdown.js';
import { Tally } from '../util/tally.js';
import { Sessions } from './2025/sessions.js';
import { connectTo, type SharedState } from './backplane/backplane.js';
import { memoryBackplane } from './backplane/memory.js';
import { Replicas } from './backplane/replicas.js';
import { ParkedCalls } from './held/parked-calls.js';
import { TaskRecords } from './held/task-records.js';
import type { ServerSettings } from './settings.js';
import { CutResults } from './state/cut-results.js';
import { Quota } from './state/per-principal.js';
import { SamplingDepth } from './state/sampling-depth.js';
import { ToolTable } from './state/tool-table.js';

/** The owner of everything on a server that knows no principals. */
export const ANYONE = '';

/** All that outlives a request. It lasts as long as its `shutdown`. */
export class Server {
  readonly shared: SharedState;
  readonly replicas: Replicas;
  readonly tools: ToolTable;
  readonly sampling = new SamplingDepth();
  readonly cutResults: CutResults;
  readonly sessions: Sessions;
  readonly parked: ParkedCalls;
  readonly tasks: TaskRecords;
  readonly subscriptions: Quota;
  /** The bytes that wait for each principal to read them. */
  readonly unsent = new Tally();
  readonly #invocations: Quota;

  constructor(
    readonly settings: ServerSettings,
    readonly shutdown: Shutdown,
  ) {
    const { info, limits, backplane, gateway, warn } = settings;
    const shared = (this.shared = connectTo(backplane ?? memoryBackplane(), info.name, warn));
    const replicas = (this.replicas = new Replicas(shared, !backplane));
    this.tools = new ToolTable({ prefixesTools: !!gateway, warn });
    this.subscriptions = new Quota('subscriptions', limits.subscriptions);
    this.#invocations = new Quota('invocations', limits.invocations);
    this.cutResults = new CutResults(shared, limits.resultChars, warn);
    this.sessions = new Sessions({
      shared,
      replicas,
      limits,
      warn,
      subscriptions: this.subscriptions,
    });
    // Questions that a remote app asks together may arrive apart.
    this.parked = new ParkedCalls(replicas, gateway ? 5 : 0);
    this.tasks = new TaskRecords(shared, replicas, limits.tasks);
    for (const part of [this.parked, this.sessions, this.cutResults, this.tasks, replicas, shared])
      shutdown.add(part);
  }

  /** Runs the app's code as one of the owner's open invocations, or fails if they have too many. */
  invocation$<T>(owner: string, start: () => Observable<T>): Observable<T> {
    return new Observable((subscriber) => {
      subscriber.add(this.#invocations.take(owner));
      subscriber.add(this.shutdown.hold());
      return start().subscribe(subscriber);
    });
  }
}
