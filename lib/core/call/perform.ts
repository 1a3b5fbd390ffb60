import { map, NEVER, Observable, of, switchMap, tap } from 'rxjs';
import { ensure } from '../../protocol/errors.js';
import { refuseIssueFlood } from '../../schema/issue-floods.js';
import { isPlain } from '../../schema/json-schema.js';
import { withObjectRoot } from '../../schema/object-root.js';
import type { Validation } from '../../schema/validate.js';
import {
  refuseDroppedFields,
  refuseIgnoredFields,
  withSchemaSpelling,
} from '../../schema/values/field-spelling.js';
import { ignoreRejection } from '../../util/ignore-rejection.js';
import { isThenable } from '../../util/operators/contain.js';
import { GUARDS, isConsequential, type Action, type Middleware } from '../app/action.js';
import { isToolResult } from '../app/tool-result.js';
import { savedValue$ } from '../context/checkpoints.js';
import { createContext, createTask } from '../context/context.js';
import type { TaskSettings } from '../context/task.js';
import { confirmingFirst } from '../questions/confirm-first.js';
import { andThen, feed, result$ } from '../running/result.js';
import { LastValue } from './last-value.js';
import { isOpen, type OpenCall } from './open-call.js';
import type { Policies } from './policies.js';
import { acceptInput, checkInput, decode$ } from './validation.js';

/** What an app adds to each of its actions. */
export interface AppRules {
  readonly policies: Policies;
  readonly middleware: readonly Middleware[];
}

/** Validates the input, and runs policy, middleware and handler. Gives any kind of result. */
export function perform(call: OpenCall, action: Action, app: AppRules): unknown {
  const { settings } = call;
  const { concurrency, output } = action;
  const hasPolicy = concurrency !== 'merge';
  const ctx = createContext(call);
  const given = readFields(action, call.input);

  const chain: Middleware[] = [];
  if (action.task) chain.push(asTask(call, action.task));
  // A task that has saved a checkpoint is past its confirmation.
  if (action.annotations?.requiresConfirmation && call.task?.saved === undefined)
    chain.push(confirmingFirst(call, given));
  if (hasPolicy) chain.push(underPolicy(call, app.policies));
  const begin$ = call.task?.begin$;
  if (begin$) chain.push((_, next) => begin$.pipe(switchMap(next)));
  if (action.strictOutput && output) chain.push(withStrictOutput(call, output));
  chain.push(...app.middleware, ...action.use);

  /** A call that has ended runs no further step, whatever `retry` asks. */
  function run(input: unknown, depth: number): unknown {
    if (!isOpen(call)) return NEVER;
    const middleware = chain[depth];
    if (!middleware) return action.handler(input as never, ctx as never);
    const next = (): Observable<unknown> =>
      new Observable((inner) => {
        const { onPromise } = call;
        const running = onPromise ? { ...settings, onPromise } : settings;
        feed(() => run(input, depth + 1), new LastValue(call, inner), inner, running);
      });
    return middleware({ action, input, ctx }, next);
  }

  const check = (): ReturnType<typeof checkInput> => checkInput(action.input, given);
  const validation = hasPolicy
    ? app.policies.inArrivalOrder$(call, result$(check, settings))
    : check();
  return andThen(validation, (checked) => run(accepted(action, given, checked), 0), settings);
}

/** The checks that come before a task is stored: those of its input, and its framework's guards. */
export function admit(call: OpenCall, action: Action): unknown {
  const given = readFields(action, call.input);
  const validation = checkInput(action.input, given);
  function runGuards(checked: Validation<unknown>): unknown {
    const input = accepted(action, given, checked);
    return action[GUARDS]?.(input, createContext(call));
  }
  return andThen(validation, runGuards, call.settings);
}

const asTask =
  (call: OpenCall, settings: TaskSettings): Middleware =>
  ({ ctx }, next) =>
    savedValue$(call, settings).pipe(
      tap((saved) => Object.assign(ctx, { task: createTask(call, settings, saved) })),
      switchMap(next),
    );

const NO_INPUT = withObjectRoot();

/** An argument such as `preview: true` must not be lost on an action that cannot be undone. */
function readFields({ input: validator, inputSchema, annotations }: Action, raw: unknown): unknown {
  const input = inputSchema ? withSchemaSpelling(inputSchema, raw) : raw;
  const schema = validator ? inputSchema : NO_INPUT;
  if (schema && isConsequential(annotations)) refuseIgnoredFields(schema, input);
  if (validator && schema && !isPlain(validator)) refuseIssueFlood(schema, input);
  return input;
}

function accepted(
  { inputSchema, annotations }: Action,
  given: unknown,
  checked: Validation<unknown>,
): unknown {
  const input = acceptInput(checked);
  if (inputSchema && isConsequential(annotations)) refuseDroppedFields(inputSchema, given, input);
  return input;
}

const underPolicy =
  (call: OpenCall, policies: Policies): Middleware =>
  ({ action, input, ctx }, next) => {
    const key: unknown = action.concurrencyKey?.(input as never, ctx);
    const rule = 'concurrencyKey must answer at once, not with a Promise';
    ensure(!isThenable(ignoreRejection(key)), action.name, rule);
    return policies.admit$(call, action.concurrency, key, next());
  };

const withStrictOutput =
  (call: OpenCall, schema: NonNullable<Action['output']>): Middleware =>
  (_, next) =>
    next().pipe(
      switchMap((output) => {
        const parse$ = (value: unknown): Observable<unknown> =>
          decode$(schema, value, call.settings, 'Invalid output');
        if (!isToolResult(output)) return parse$(output);
        if (output.isError) return of(output);
        return parse$(output.structuredContent).pipe(
          map((structuredContent) => ({ ...output, structuredContent })),
        );
      }),
    );
