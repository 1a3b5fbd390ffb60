import { ErrorCode, TesseronError } from '../../protocol/errors.js';
import { isRecord } from '../../protocol/json-values.js';
import { summarize, type Issue } from '../../schema/issues.js';

export type Path = Issue['path'];

export const INVALID_INPUT = 'Invalid input: ';

export const isIssue = (value: unknown): value is Issue =>
  isRecord(value) && typeof value.message === 'string' && Array.isArray(value.path);

/** A refusal in the form that a validator's has. */
export function invalidInput(path: Path, message: string): TesseronError {
  const issues = [{ message, path }];
  return new TesseronError(ErrorCode.InputValidation, INVALID_INPUT + summarize(issues), issues);
}
