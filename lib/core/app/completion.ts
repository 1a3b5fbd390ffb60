import { defaultIfEmpty, map, take, type Observable } from 'rxjs';
import { tooLate } from '../../protocol/errors.js';
import { deadline } from '../../util/operators/deadline.js';
import { askerOf, type HandleSettings } from '../call/open-call.js';
import { result$, type HandlerResult } from '../running/result.js';
import type { CompletionRequest } from './app-handle.js';
import type { Principal } from './principal.js';

const COMPLETION_TIMEOUT_MS = 10_000;

/** Suggests values for the arguments of a prompt or a template, by the argument's name. */
export type Completions = Readonly<
  Record<
    string,
    (
      typed: string,
      asked: { principal: Principal | undefined; args: Readonly<Record<string, string>> },
    ) => HandlerResult<readonly string[]>
  >
>;

export function suggestions$(
  completions: Completions = {},
  { argument, typed, args }: CompletionRequest,
  settings: HandleSettings,
): Observable<string[]> {
  const suggest = Object.hasOwn(completions, argument) ? completions[argument] : undefined;
  const asked = { ...askerOf(settings), args };
  return result$<readonly string[]>(() => suggest?.(typed, asked) ?? [], settings).pipe(
    take(1),
    defaultIfEmpty([]),
    deadline(COMPLETION_TIMEOUT_MS, tooLate(`No suggestions for ${argument} came`)),
    map((values) => values.map(String)),
  );
}
