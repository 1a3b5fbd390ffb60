import { firstValueFrom, map, noop, type Observable } from 'rxjs';
import type { ProgressUpdate } from '../protocol/host-shapes.js';
import type { Agent, Capabilities } from '../protocol/shapes.js';
import type { ActionContext, LogOptions } from './action-context.js';
import type { Cancellation, CancellationReason } from './cancellation.js';
import { confirm, elicit, elicitAs } from './elicitation.js';
import type { Standing } from './handshake.js';
import type { Question } from './question.js';
import { sample, sampleAs } from './sampling.js';

/** What a context speaks for: an invocation, or nothing if it is detached. */
export interface Scope {
  readonly action: { readonly name: string };
  readonly id: string;
  readonly route?: string;
  readonly connection: Standing & { readonly origin: string };
  readonly cancellation: Cancellation;
  progress(update?: ProgressUpdate): void;
  log(message: string, options?: LogOptions): void;
  ask$<T>(question: Question<T>): Observable<T>;
}

/** A question may fail before its Promise is awaited, or with nobody awaiting it. That is no unhandled rejection. */
function promised<T>(answer$: Observable<T>): Promise<T> {
  const answer = firstValueFrom(answer$);
  answer.catch(noop);
  return answer;
}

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
    return this.#scope.cancellation.cancelled;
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
    return (...args) => this.#scope.ask$(sample(...args));
  }

  get sampleAs$(): ActionContext['sampleAs$'] {
    return (...args) => this.#scope.ask$(sampleAs(...args));
  }

  get confirm$(): ActionContext['confirm$'] {
    return (...args) => this.#scope.ask$(confirm(...args));
  }

  get elicit$(): ActionContext['elicit$'] {
    return (...args) => this.#scope.ask$(elicit(...args));
  }

  get elicitAs$(): ActionContext['elicitAs$'] {
    return (...args) => this.#scope.ask$(elicitAs(...args));
  }

  get sample(): ActionContext['sample'] {
    return (...args) => promised(this.sample$(...args));
  }

  get sampleAs(): ActionContext['sampleAs'] {
    return (...args) => promised(this.sampleAs$(...args));
  }

  get confirm(): ActionContext['confirm'] {
    return (...args) => promised(this.confirm$(...args));
  }

  get elicit(): ActionContext['elicit'] {
    return (...args) => promised(this.elicit$(...args));
  }

  get elicitAs(): ActionContext['elicitAs'] {
    return (...args) => promised(this.elicitAs$(...args));
  }
}
