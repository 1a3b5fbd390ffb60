import type { StandardSchemaV1 } from '@standard-schema/spec';
import { useEffect, useInsertionEffect, useReducer, useState } from 'react';
import {
  BehaviorSubject,
  concat,
  concatMap,
  defer,
  dematerialize,
  ignoreElements,
  materialize,
  NEVER,
  Observable,
  of,
  Subscription,
  takeUntil,
  takeWhile,
  tap,
  using,
} from 'rxjs';
import {
  action,
  describeAction,
  type Action,
  type ActionOptions,
  type TaskDefinition,
} from '../core/app/action.js';
import { internalsOf, type App, type AppInternals } from '../core/app/app.js';
import type { InputDefinition } from '../core/app/definition.js';
import { cancelCallOf, promiseListenerOf } from '../core/context/context.js';
import { result$ } from '../core/running/result.js';
import { ErrorCode, TesseronError } from '../protocol/errors.js';
import { validate } from '../schema/validate.js';
import { memoize } from '../util/memoize.js';
import { OnceSubject } from '../util/operators/once-subject.js';
import { inTurn, turns$ } from '../util/operators/taking-turns.js';

/** Handlers of one app start one at a time, each after the render that the one before it caused. */
const startsOf = memoize((_: AppInternals) => turns$());

/** An action that stays registered while its component renders it anew. */
class RenderedAction {
  /** The number of the last render that was asked for and has been committed. */
  readonly committed$ = new BehaviorSubject(0);
  #asked = 0;
  #latest!: Action;
  #listed = '';
  #registration = Subscription.EMPTY;
  #mounted: { readonly app: App; readonly unmounted$: OnceSubject<void> } | undefined;

  constructor(private readonly render: () => void) {}

  /** Takes each render's definition. Agents hear of it only if what they are shown has changed. */
  update(definition: Action): void {
    this.#latest = definition;
  }

  mount(app: App): () => void {
    const unmounted$ = new OnceSubject<void>();
    this.#mounted = { app, unmounted$ };
    this.#listed = '';
    this.register();
    return () => {
      this.#mounted = undefined;
      this.#registration.unsubscribe();
      unmounted$.next();
    };
  }

  register(): void {
    const latest = this.#latest;
    const { concurrency, scopes, strictOutput, allow, concurrencyKey, use, input, output } = latest;
    const listed = JSON.stringify([
      describeAction(latest),
      concurrency,
      scopes,
      strictOutput,
      !allow,
      !concurrencyKey,
      use.length,
      !input,
    ]);
    if (!this.#mounted || listed === this.#listed) return;
    const { app, unmounted$ } = this.#mounted;
    // A validator may close over state too, as a refinement does.
    const following = (side: 'input' | 'output'): StandardSchemaV1 => ({
      '~standard': {
        version: 1,
        vendor: 'tesseron-rx-react',
        validate: (value) => validate(this.#latest[side]!, value),
      },
    });
    const earlier = this.#registration;
    this.#listed = listed;
    this.#registration = app.register({
      ...latest,
      input: input && following('input'),
      output: output && following('output'),
      allow: allow && ((principal) => this.#latest.allow!(principal)),
      concurrencyKey: concurrencyKey && ((...args) => this.#latest.concurrencyKey!(...args)),
      use: use.map((_, index) => (call, next) => this.#latest.use[index]!(call, next)),
      handler: (given: never, ctx: never) => this.#call$(app, unmounted$, given, ctx),
    });
    earlier.unsubscribe();
  }

  /** Completes once React has committed all that was set so far, or the component has gone. */
  #afterCommit$(unmounted$: Observable<void>): Observable<never> {
    return defer(() => {
      const asked = ++this.#asked;
      this.render();
      return this.committed$.pipe(
        takeWhile((committed) => committed < asked),
        ignoreElements(),
        takeUntil(unmounted$),
      );
    });
  }

  #call$(app: App, unmounted$: OnceSubject<void>, input: never, ctx: never): Observable<unknown> {
    const internals = internalsOf(app);
    const settings = { onError: internals.onError, onPromise: promiseListenerOf(ctx) };
    const afterCommit$ = this.#afterCommit$(unmounted$);
    const cancelOnUnmount = (): Subscription =>
      unmounted$.subscribe(() =>
        cancelCallOf(
          ctx,
          new TesseronError(
            ErrorCode.Cancelled,
            `The component that offers ${this.#latest.name} has gone`,
          ),
        ),
      );
    const work$ = using(cancelOnUnmount, () =>
      unmounted$.ended ? NEVER : result$(() => this.#latest.handler(input, ctx), settings),
    );
    // The handler is over first, so one that navigates away from its own component still succeeds.
    const answer$ = work$.pipe(
      materialize(),
      concatMap((step) => (step.kind === 'N' ? of(step) : concat(afterCommit$, of(step)))),
      dematerialize(),
    );
    // The turn lasts until the handler's start has been committed, and not until its end.
    return new Observable((subscriber) => {
      const start$ = defer(() => {
        answer$.subscribe(subscriber);
        return afterCommit$;
      });
      let hasStarted = false;
      const turn = start$
        .pipe(tap({ subscribe: () => (hasStarted = true) }), inTurn(startsOf(internals)))
        .subscribe();
      return () => hasStarted || turn.unsubscribe();
    });
  }
}

/**
 * Offers an action while the component is mounted, and cancels its calls when it unmounts. A call
 * answers once its state is committed, and the next call runs that render's handler. So that no
 * call sees stale state, `concurrency` is `'concat'` by default.
 *
 * ```ts
 * useAction(app, { name: 'add', input: z.object({ by: z.number() }), handler: ({ by }) => setCount(count + by) });
 * ```
 */
export function useAction<
  Input extends InputDefinition = undefined,
  Output extends StandardSchemaV1 | undefined = undefined,
  Strict extends boolean = false,
  Task extends TaskDefinition = undefined,
>(app: App, options: ActionOptions<Input, Output, Strict, unknown, string, Task>): void {
  const [renders, render] = useReducer((count: number) => count + 1, 0);
  const [offered] = useState(() => new RenderedAction(render));
  useInsertionEffect(() => offered.update(action({ concurrency: 'concat', ...options } as never)));
  useEffect(() => offered.mount(app), [offered, app]);
  useEffect(() => offered.register());
  useEffect(() => offered.committed$.next(renders), [offered, renders]);
}
