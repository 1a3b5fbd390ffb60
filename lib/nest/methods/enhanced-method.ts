import {
  ContextIdFactory,
  ModuleRef,
  type ApplicationConfig,
  type ContextId,
  type ExternalContextCreator,
  type ExternalContextOptions,
} from '@nestjs/core';
import {
  catchError,
  concatMap,
  defer,
  identity,
  lastValueFrom,
  noop,
  Observable,
  of,
  switchMap,
} from 'rxjs';
import { isAdmittedTask, promiseListenerOf } from '../../core/context/context.js';
import { fromPullStream, isPullStream } from '../../core/running/pull-streams.js';
import { result$, type RunSettings } from '../../core/running/result.js';
import { cancelledByAgent, isAnswer } from '../../protocol/errors.js';
import { requestOf, StandInResponse, type PlatformRequest } from '../platform-request.js';
import type { MarkedMethod, ProviderMethod, Provider } from './discovery.js';
import { ensureEnhancersRun, hasFilterFor } from './enhancers.js';
import { returnedByFilter } from './failures.js';
import { REQUEST_CONTEXT_ID } from './nest-internals.js';
import {
  declareParameters,
  PARAMETERS,
  parameterValues,
  type CallArguments,
} from './parameters.js';

/** The object that serves one call. It has a `contextId` unless it is a singleton. */
export interface Receiver {
  readonly instance: object;
  readonly contextId?: ContextId;
}

/** A request-scoped provider is built as for a route, and shared with that request's middleware. */
async function receiverFor(provider: Provider, request: PlatformRequest): Promise<Receiver> {
  if (provider.isDependencyTreeStatic() && !provider.isTransient)
    return { instance: provider.instance as object };
  const moduleRef = provider.host!.getProviderByKey<ModuleRef>(ModuleRef).instance;
  const contextId = ContextIdFactory.getByRequest(request);
  if (!(REQUEST_CONTEXT_ID in request)) {
    Object.defineProperty(request, REQUEST_CONTEXT_ID, { value: contextId });
    const { payload } = contextId;
    const injected = provider.isDependencyTreeDurable() ? payload : Object.assign(request, payload);
    moduleRef.registerRequestByContextId(injected, contextId);
  }
  return { instance: await moduleRef.resolve(provider.token, contextId), contextId };
}

const CONTEXT_TYPE = 'tesseron';

/** Gives a method's plain arguments, from the input as the pipes left it. */
type ToArguments = (input: unknown) => unknown[];

/** The parts of Nest that know a method's enhancers, and run them. */
export interface NestRuntime {
  readonly config: ApplicationConfig;
  readonly contextCreator: ExternalContextCreator;
}

/** It inherits the method's name and metadata, which is how Nest finds the method's enhancers. */
function standInFor(method: ProviderMethod, run: ProviderMethod): ProviderMethod {
  Object.defineProperty(run, 'name', { value: method.name });
  return Object.setPrototypeOf(run, method) as ProviderMethod;
}

/** An interceptor hides the method's Promise, for which a concurrency policy has to wait. */
function reportingPromises(
  method: ProviderMethod,
  onPromise: RunSettings['onPromise'],
): ProviderMethod {
  if (!onPromise) return method;
  return standInFor(method, function (this: unknown, ...args) {
    const result = method.apply(this, args);
    if (result instanceof Promise) onPromise(result);
    return result;
  });
}

/** A method under its guards, pipes, interceptors and exception filters. */
export class EnhancedMethod {
  readonly #decoratedPositions: Set<number>;

  constructor(
    private readonly marked: MarkedMethod,
    private readonly nest: NestRuntime,
    private readonly settings: RunSettings,
  ) {
    ensureEnhancersRun(marked, nest.config);
    this.#decoratedPositions = declareParameters(marked);
  }

  /** Emits all that the method emits. Unsubscribing reaches its interceptors and its Observable. */
  call$(input: unknown, ctx: unknown, toArguments: ToArguments): Observable<unknown> {
    const settings = { ...this.settings, onPromise: promiseListenerOf(ctx) };
    return this.#serve$(input, ctx, (receiver, args) =>
      this.#invoke$(receiver, args, toArguments).pipe(
        // An interceptor passes an async generator on as a value.
        concatMap((value) => (isPullStream(value) ? fromPullStream(value, settings) : of(value))),
      ),
    );
  }

  /** Runs something else of the method's, such as a completion, if its guards let the caller in. */
  guard$(input: unknown, ctx: unknown, run: () => unknown): Observable<unknown> {
    return this.#serve$(input, ctx, (receiver, args) =>
      defer(() => this.#inPlaceOfMethod(noop, receiver, args, { guards: true })).pipe(
        switchMap(() => result$(run, this.settings)),
      ),
    );
  }

  #serve$(
    input: unknown,
    ctx: unknown,
    serve$: (receiver: Receiver, args: CallArguments) => Observable<unknown>,
  ): Observable<unknown> {
    const { provider } = this.marked;
    return defer(() => {
      const args: CallArguments = [requestOf(ctx), new StandInResponse(), input, ctx];
      let receiver: Receiver = { instance: provider.instance as object };
      return defer(() => receiverFor(provider, args[0])).pipe(
        switchMap((resolved) => serve$((receiver = resolved), args)),
        catchError(async (exception: unknown) => {
          // Nest logs an exception that no filter catches, and `onError` hears of it already.
          const isCaught =
            !isAnswer(exception) && hasFilterFor(exception, this.marked, this.nest.config);
          throw isCaught ? await this.#filter(exception, receiver, args) : exception;
        }),
      );
    });
  }

  #invoke$(receiver: Receiver, args: CallArguments, toArguments: ToArguments): Observable<unknown> {
    const { method, key, provider } = this.marked;
    const { contextCreator } = this.nest;
    return new Observable((subscriber) => {
      // `create` has no option for either step, so this call's own creator overrides them.
      const creator = Object.create(contextCreator) as ExternalContextCreator;
      // Nest's own version of this step ends in `lastValueFrom`, which nothing can unsubscribe.
      creator.transformToResult = (result) => Promise.resolve(result);
      // The context is added after the pipes, which have no business with it.
      creator.createPipesFn = (pipes, parameters) => async (values) => {
        await contextCreator.createPipesFn(pipes, parameters)!(values, ...args);
        if (subscriber.closed) throw cancelledByAgent();
        toArguments(values[0]).forEach((value, position) => {
          if (!this.#decoratedPositions.has(position)) values[position] = value;
        });
      };
      const run = creator.create(
        receiver.instance,
        reportingPromises(method, promiseListenerOf(args[3])),
        key,
        PARAMETERS,
        parameterValues,
        receiver.contextId,
        provider.id,
        // A stored task has no request any more. Its guards ran before it was stored.
        { guards: !isAdmittedTask(args[3]), interceptors: true, filters: false },
        CONTEXT_TYPE,
      );
      return result$(() => run(...args), this.settings).subscribe(subscriber);
    });
  }

  /** Gives the call's error. Filters run apart, or what one returns would look like a success. */
  #filter(exception: unknown, receiver: Receiver, args: CallArguments): Promise<unknown> {
    const rethrow = (): never => {
      throw exception;
    };
    const runFilters = (): unknown =>
      this.#inPlaceOfMethod(rethrow, receiver, args, { filters: true });
    return lastValueFrom(result$(runFilters, this.settings), { defaultValue: undefined }).then(
      (value) => returnedByFilter(value, exception),
      identity,
    );
  }

  #inPlaceOfMethod(
    run: () => unknown,
    { instance, contextId }: Receiver,
    args: CallArguments,
    enhancers: ExternalContextOptions,
  ): Promise<unknown> {
    const { method, key, provider } = this.marked;
    return this.nest.contextCreator.create(
      instance,
      standInFor(method, () => run()),
      `${key} (no parameters)`,
      undefined,
      undefined,
      contextId,
      provider.id,
      enhancers,
      CONTEXT_TYPE,
    )(...args);
  }
}
