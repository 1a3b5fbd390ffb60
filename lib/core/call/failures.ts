import { noop } from 'rxjs';
import {
  handlerError,
  isAnswer,
  TesseronError,
  toTesseronError,
  type OnError,
} from '../../protocol/errors.js';
import { messageOf } from '../../protocol/message-of.js';
import { attempt } from '../../util/operators/contain.js';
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
  if (maskErrors) return masked(thrown, name, onError);
  // The agent gets no stack, so this is the developer's only way to one.
  attempt(
    () => PROGRAMMING_ERRORS.includes((thrown as Error | null)?.name) && onError(thrown),
    noop,
  );
  return toTesseronError(thrown);
}

const maskedErrors = new WeakSet<object>();

/** Whether `onError` has heard of what this error stands for. */
export const isMasked = (error: unknown): boolean => maskedErrors.has(error as object);

function masked(thrown: unknown, name: string, onError: OnError): TesseronError {
  const id = randomId();
  onError(new Error(`Error ${id} in ${name}: ${messageOf(thrown)}`, { cause: thrown }));
  const error = handlerError(`Internal error. Its id is ${id}.`, thrown);
  maskedErrors.add(error);
  return error;
}

/** An Error in a resource's value is sent to each watcher at each change, but logged only once. */
const standIns = new WeakMap<Error, Error>();

/** A value of the app's as an agent may be sent it. An Error in it is masked as a thrown one is. */
export function toSendable(
  value: unknown,
  what: string,
  name: string,
  { nesting, maskErrors, onError }: FailureSettings,
): unknown {
  if (!maskErrors) return toJsonValue(value, what, nesting);
  return toJsonValue(value, what, nesting, (error) => {
    if (isAnswer(error)) return error;
    if (!standIns.has(error)) standIns.set(error, masked(error, name, onError));
    return standIns.get(error)!;
  });
}

function withJsonData(
  error: TesseronError,
  name: string,
  settings: FailureSettings,
): TesseronError {
  try {
    const data = toSendable(error.data, "the error's data", name, settings);
    return data === error.data ? error : new TesseronError(error.code, error.message, data);
  } catch (unsendable) {
    return toFailure(unsendable, name, settings);
  }
}
