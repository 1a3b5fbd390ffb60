import { defer, identity, last, NEVER, switchMap, tap, type Observable } from 'rxjs';
import { ErrorCode } from '../protocol/errors.js';
import { validate, validValue, type Validation } from '../schema/validate.js';
import type { Middleware } from '../core/action.js';
import { isThenable } from '../util/contain.js';
import { Context } from '../core/context.js';
import type { Invocation } from './invocation.js';
import { createLane } from './lane.js';
import { decode$ } from '../core/question.js';
import { result$ } from './result.js';

/** Validates the input, and runs the handler under the action's policies. Gives any kind of handler result. */
export function perform(invocation: Invocation, rawInput: unknown): unknown {
  const { action, connection } = invocation;
  const { app } = connection;
  const ctx = new Context(invocation);
  const middleware = [...app.middleware, ...action.use];
  const check = (): Validation<unknown> | Promise<Validation<unknown>> =>
    action.input ? validate(action.input, rawInput) : { value: rawInput };
  const accept = (validation: Validation<unknown>): never =>
    validValue(validation, ErrorCode.InputValidation, 'Invalid input') as never;

  // Most actions have no policy, and need none of the streams below.
  if (action.concurrency === 'merge' && !action.strictOutput && middleware.length === 0) {
    const run = (validation: Validation<unknown>): unknown =>
      invocation.isOpen ? action.handler(accept(validation), ctx) : undefined;
    const validation = check();
    return isThenable(validation) ? validation.then(run) : run(validation);
  }

  /** The one output of a step. A cancelled invocation runs no further step, whatever `retry` asks. */
  const output$ = (step: () => unknown): Observable<unknown> =>
    defer(() => (invocation.isOpen ? result$(step, connection) : NEVER)).pipe(
      tap(() => (invocation.hasEmitted = true)),
      last(null, null),
      tap(() => (invocation.hasEmitted = false)),
    );

  const call$ = (input: never, [outermost, ...inner]: readonly Middleware[]): Observable<unknown> =>
    output$(() =>
      outermost
        ? outermost({ action, input, ctx }, () => call$(input, inner))
        : action.handler(input, ctx),
    );

  const lane = app.lanes.get(action) ?? createLane(action.concurrency);
  app.lanes.set(action, lane);
  const outputSchema = action.strictOutput && action.output;
  return result$(check, connection).pipe(
    lane.inOrder,
    switchMap((validation) =>
      call$(accept(validation), middleware).pipe(
        outputSchema
          ? switchMap((output) => decode$(outputSchema, output, connection, 'Invalid output'))
          : identity,
        (work$) => lane.admit(work$, invocation),
      ),
    ),
  );
}
