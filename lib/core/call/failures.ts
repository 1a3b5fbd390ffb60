import { noop } from 'rxjs';
import {
  handlerError,
  isAnswer,
  TesseronError,
  toTesseronError,
  type OnError,
} from '../../protocol/errors.js';
import { attempt } from '../../util/contain.js';
import { randomId } from './ids.js';
import { toJsonValue } from './json-value.js';

const PROGRAMMING_ERRORS: unknown[] = ['TypeError', 'ReferenceError', 'RangeError', 'SyntaxError'];

export interface FailureSettings {
  readonly onError: OnError;
  readonly nesting: number;
  /** Shows only a `TesseronError`'s message. Any other goes to `onError`, under an id. */
  readonly maskErrors: boolean;
}

/** The error that an agent is shown for what the app's code threw while it served `name`. */
export function toFailure(thrown: unknown, name: string, settings: FailureSettings): TesseronError {
  const { onError, maskErrors } = settings;
  if (isAnswer(thrown)) return withJsonData(thrown, name, settings);
  if (maskErrors) {
    const id = randomId();
    const message = `Error ${id} in ${name}: ${toTesseronError(thrown).message}`;
    onError(new Error(message, { cause: thrown }));
    return handlerError(`Internal error. Its id is ${id}.`, thrown);
  }
  // The agent gets no stack, so this is the developer's only way to one.
  attempt(
    () => PROGRAMMING_ERRORS.includes((thrown as Error | null)?.name) && onError(thrown),
    noop,
  );
  return toTesseronError(thrown);
}

function withJsonData(
  error: TesseronError,
  name: string,
  settings: FailureSettings,
): TesseronError {
  try {
    const data = toJsonValue(error.data, "the error's data", settings.nesting);
    return data === error.data ? error : new TesseronError(error.code, error.message, data);
  } catch (unsendable) {
    return toFailure(unsendable, name, settings);
  }
}
