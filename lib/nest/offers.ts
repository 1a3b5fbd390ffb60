import type { ExternalContextCreator } from '@nestjs/core';
import type { Observable } from 'rxjs';
import type { ActionContext } from '../core/action-context.js';
import { action } from '../core/action.js';
import type { Offer } from '../core/app.js';
import type { Completions } from '../core/completion.js';
import { ensureOptionalFunctions, readPart } from '../core/definition.js';
import type { FailureSettings } from '../core/failures.js';
import { prompt } from '../core/prompt.js';
import { resource } from '../core/resource.js';
import { ensure } from '../protocol/errors.js';
import type { MarkedMethod } from './discovery.js';
import { EnhancedMethod } from './enhanced-method.js';
import { showErrorsAsNest } from './failures.js';
import { marksOf, type Mark } from './marks.js';

/** The definitions that these methods stand for. It throws if two have one name. */
export function offersOf(
  methods: readonly MarkedMethod[],
  nest: ExternalContextCreator,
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
  mark: Mark,
  key: string,
  method: EnhancedMethod,
  settings: FailureSettings,
): Offer {
  const {
    name = key,
    complete,
    ...rest
  } = mark.options as { name?: string; complete?: Completions };
  const options = { ...rest, name };
  const call$ = (input: unknown, ctx: ActionContext): Observable<unknown> =>
    method.call$(input, ctx, (piped) => [piped, ctx]);
  // An action's errors are converted outside its middleware, which is to see them as they are.
  if (mark.kind === 'action') return action({ ...options, handler: call$ });

  const shown$ = <T>(source$: Observable<unknown>): Observable<T> =>
    (source$ as Observable<T>).pipe(showErrorsAsNest(name, settings));
  const guarded = ([argument, suggest]: [string, Completions[string]]): [
    string,
    typeof suggest,
  ] => [
    argument,
    (typed, asked) => shown$(method.guard$(asked.args, asked, () => suggest(typed, asked))),
  ];
  ensureOptionalFunctions('complete', { ...complete });
  const completions = complete && Object.fromEntries(Object.entries(complete).map(guarded));

  if (mark.kind === 'prompt')
    return prompt({
      ...options,
      complete: completions,
      handler: (input, ctx) => shown$<string>(call$(input, ctx)),
    });
  return resource({
    ...options,
    complete: completions,
    sourceFor: (reader) =>
      shown$(method.call$(reader.params, reader, (params) => [{ ...reader, params }])),
  });
}
