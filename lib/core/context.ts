import { firstValueFrom, map, type Observable } from 'rxjs';
import type { ProgressUpdate } from '../protocol/host-shapes.js';
import type { Agent, Capabilities } from '../protocol/shapes.js';
import { ignoreRejection } from '../util/ignore-rejection.js';
import type { ActionContext, LogOptions } from './action-context.js';
import type { Cancellation } from './cancellation.js';
import type { CancellationReason } from './events.js';
import { confirm, elicit, elicitAs } from './elicitation.js';
import type { AgentProfile } from '../protocol/shapes.js';
import type { Question } from './question.js';
import { sample, sampleAs } from './sampling.js';

/** What a context speaks for: an invocation, or nothing if it is detached. */
export interface Scope {
  readonly action: { readonly name: string };
  readonly id: string;
  readonly route?: string | undefined;
  readonly connection: AgentProfile & { readonly origin: string };
  readonly cancellation: Cancellation;
  progress(update?: ProgressUpdate): void;
  log(message: string, options?: LogOptions): void;
  ask$<T>(question: Question<T>): Observable<T>;
}

/** A question may fail before its Promise is awaited, or with nobody awaiting it. That is no unhandled rejection. */
const twin =
  <A extends unknown[], T>(ask$: (...args: A) => Observable<T>) =>
  (...args: A): Promise<T> =>
    ignoreRejection(firstValueFrom(ask$(...args)));

export class Context implements ActionContext {
  readonly #scope: Scope;
  readonly actionName: string;
  readonly invocationId: string;
  readonly origin: string;
  readonly route: string | undefined;

  constructor(scope: Scope) {
    this.#scope = scope;
    this.actionName = scope.action.name;
    this.invocationId = scope.id;
    this.origin = scope.connection.origin;
    this.route = scope.route;
  }

  get agent(): Agent {
    return this.#scope.connection.agent;
  }

  get agentCapabilities(): Capabilities {
    return this.#scope.connection.capabilities;
  }

  get cancellation$(): Observable<CancellationReason> {
    return this.#scope.cancellation.cancellation$;
  }

  get cancelled(): boolean {
    return this.#scope.cancellation.error !== undefined;
  }

  get signal(): AbortSignal {
    return this.#scope.cancellation.signal;
  }

  readonly progress: ActionContext['progress'] = (update) => this.#scope.progress(update);
  readonly log: ActionContext['log'] = (message, options) => this.#scope.log(message, options);
  readonly trackProgress: ActionContext['trackProgress'] = (toUpdate) =>
    map((value, index) => {
      this.progress(toUpdate(value, index));
      return value;
    });

  // Getters, because ten closures for each call would be a seventh of an open invocation's memory.
  get sample$(): ActionContext['sample$'] {
    return this.#asking(sample);
  }

  get sampleAs$(): ActionContext['sampleAs$'] {
    return this.#asking(sampleAs);
  }

  get confirm$(): ActionContext['confirm$'] {
    return this.#asking(confirm);
  }

  get elicit$(): ActionContext['elicit$'] {
    return this.#asking(elicit);
  }

  get elicitAs$(): ActionContext['elicitAs$'] {
    return this.#asking(elicitAs);
  }

  get sample(): ActionContext['sample'] {
    return twin(this.sample$);
  }

  get sampleAs(): ActionContext['sampleAs'] {
    return twin(this.sampleAs$);
  }

  get confirm(): ActionContext['confirm'] {
    return twin(this.confirm$);
  }

  get elicit(): ActionContext['elicit'] {
    return twin(this.elicit$);
  }

  get elicitAs(): ActionContext['elicitAs'] {
    return twin(this.elicitAs$);
  }

  #asking<A extends unknown[], T>(
    question: (...args: A) => Question<T>,
  ): (...args: A) => Observable<T> {
    return (...args) => this.#scope.ask$(question(...args));
  }
}
