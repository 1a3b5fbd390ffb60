import { ErrorCode, TesseronError } from '../protocol/errors.js';
import { isRecord } from '../protocol/json-values.js';

export type Path = readonly (string | number)[];

/** One complaint of a validator, as an error's `data` lists them. */
export interface Issue {
  readonly message: string;
  readonly path: Path;
}

export const INVALID_INPUT = 'Invalid input: ';

export const isIssue = (value: unknown): value is Issue =>
  isRecord(value) &&
  typeof value.message === 'string' &&
  Array.isArray(value.path) &&
  Object.keys(value).length === 2;

export const issueLine = ({ path, message }: Issue): string =>
  path.length > 0 ? `${path.join('.')}: ${message}` : message;

export const invalidInput = (path: Path, message: string): TesseronError =>
  new TesseronError(ErrorCode.InputValidation, INVALID_INPUT + issueLine({ path, message }), [
    { message, path },
  ]);
