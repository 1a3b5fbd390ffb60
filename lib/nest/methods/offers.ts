import { noop, type MonoTypeOperatorFunction, type Observable } from 'rxjs';
import { action, GUARDS, type Action } from '../../core/app/action.js';
import type { Offer } from '../../core/app/app.js';
import type { Completions } from '../../core/app/completion.js';
import { ensureOptionalFunctions, readPart } from '../../core/app/definition.js';
import { prompt, type PromptMessage } from '../../core/app/prompt.js';
import type { ActionContext } from '../../core/context/action-context.js';
import type { FailureSettings } from '../../core/call/failures.js';
import { resource } from '../../core/resources/resource.js';
import { ensure } from '../../protocol/errors.js';
import type { MarkedMethod } from './discovery.js';
import { EnhancedMethod, type NestRuntime } from './enhanced-method.js';
import { notFoundAsNest, showErrorsAsNest } from './failures.js';
import { marksOf, type MethodMark } from './marks.js';

/** The definitions that these methods stand for. It throws if two have one name. */
export function offersOf(
  methods: readonly MarkedMethod[],
  nest: NestRuntime,
  settings: FailureSettings,
): Offer[] {
  const owners = new Map<string, string>();
  return methods.flatMap((marked) => {
    const { label, key, method } = marked;
    const enhanced = new EnhancedMethod(marked, nest, settings);
    return marksOf(method).map((mark) => {
      const offer = readPart(label, 'decorator', () => toOffer(mark, key, enhanced, settings));
      const id = `${offer.kind} ${JSON.stringify(offer.name)}`;
      ensure(!owners.has(id), label, `${owners.get(id)} is the ${id} already: set another name`);
      owners.set(id, label);
      return offer;
    });
  });
}

function toOffer(
  mark: MethodMark,
  key: string,
  method: EnhancedMethod,
  settings: FailureSettings,
): Offer {
  const given = mark.options as { name?: string; complete?: Completions };
  const name = given.name ?? key;
  const call$ = (input: unknown, ctx: ActionContext): Observable<unknown> =>
    method.call$(input, ctx, (piped) => [piped, ctx]);
  const showErrors = showErrorsAsNest(name, settings);
  if (mark.kind === 'action') {
    const guards: Action[typeof GUARDS] = (input, ctx) =>
      method.guard$(input, ctx, noop).pipe(showErrors);
    // An action's errors are converted outside its middleware, which is to see them as they are.
    return { ...action({ ...given, name, handler: call$ }), [GUARDS]: guards };
  }
  const complete = given.complete && underGuards(given.complete, method, showErrors);
  const options = { ...given, name, complete };
  if (mark.kind === 'prompt')
    return prompt({
      ...options,
      handler: (input, ctx) => call$(input, ctx).pipe(showErrors) as Observable<PromptMessage[]>,
    });
  return resource({
    ...options,
    sourceFor: (reader) =>
      method
        .call$(reader.params, reader, (params) => [{ ...reader, params }])
        .pipe(notFoundAsNest(), showErrors),
  });
}

/** Suggestions can give away as much as the method does. */
function underGuards(
  completions: Completions,
  method: EnhancedMethod,
  showErrors: MonoTypeOperatorFunction<unknown>,
): Completions {
  ensureOptionalFunctions('complete', completions);
  const guarded =
    (suggest: Completions[string]): Completions[string] =>
    (typed, asked) =>
      method.guard$(asked.args, asked, () => suggest(typed, asked)).pipe(showErrors) as Observable<
        string[]
      >;
  return Object.fromEntries(
    Object.entries(completions).map(([argument, suggest]) => [argument, guarded(suggest)]),
  );
}
