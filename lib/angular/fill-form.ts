import type { AbstractControl } from '@angular/forms';
import { defer, first, interval, map, merge, startWith, type Observable } from 'rxjs';
import { ErrorCode, TesseronError } from '../protocol/errors.js';
import {
  childrenOf,
  controlsOf,
  errorsIn,
  isValidating,
  misfitsOf,
  partOf,
  type FormIssue,
  type ControlPath,
} from './form-controls.js';

/** A validator that was started with `emitEvent: false` ends without a word. */
const RECHECK_MS = 50;

function refuseIfAny(issues: readonly FormIssue[], what: string): void {
  if (issues.length === 0) return;
  const lines = issues.map(({ path, message }) => `${path.join('.') || 'the form'}: ${message}`);
  throw new TesseronError(ErrorCode.InputValidation, `${what}: ${lines.join('; ')}`, issues);
}

/** Goes in the form's order, as a user does, since one field may reset or disable a later one. */
function enter(control: AbstractControl, value: unknown, path: ControlPath = []): void {
  if (value === undefined) return;
  if (!controlsOf(control)) {
    control.markAsDirty();
    control.setValue(value);
    control.markAsTouched();
    return;
  }
  const fields = new Map(Object.entries(value as object));
  for (const [key] of childrenOf(control)) {
    const [child, field] = [control.get([key]), fields.get(String(key)) as unknown];
    if (field === undefined) continue;
    const at = [...path, key];
    const misfits = child ? misfitsOf(child, field, at) : [{ path: at, message: 'is gone' }];
    refuseIfAny(misfits, 'The form changed while it was filled');
    enter(child!, field, at);
  }
}

/** A form's value, of which any field at any depth may be missing. */
type Filled<T> = T extends Date | readonly unknown[]
  ? T
  : T extends object
    ? { [Key in keyof T]?: Filled<T[Key]> }
    : T;

/** What the form now holds for the fields that were given. The others are the user's own. */
function filledPart(control: AbstractControl, given: unknown): unknown {
  const controls = controlsOf(control);
  if (given === undefined) return undefined;
  if (!controls) return control.getRawValue();
  const parts = childrenOf(control).map(
    ([key, child]) => [key, filledPart(child, partOf(given, key))] as const,
  );
  return Array.isArray(controls)
    ? parts.map(([, part]) => part)
    : Object.fromEntries(parts.filter(([, part]) => part !== undefined));
}

/**
 * Fills a reactive form as a user would, waits for its validators, and gives what those fields then
 * hold. If the form is invalid, it fails with -32004 and each control's path. It is cold, and never submits.
 *
 * ```ts
 * handler: (order) => fillForm(this.form, order),
 * ```
 */
export function fillForm<Form extends AbstractControl>(
  form: Form,
  value: unknown,
): Observable<Filled<ReturnType<Form['getRawValue']>>> {
  return defer(() => {
    refuseIfAny(misfitsOf(form, value), 'Nothing was filled in');
    enter(form, value);
    return merge(form.statusChanges, interval(RECHECK_MS)).pipe(startWith(form.status));
  }).pipe(
    first(() => !isValidating(form)),
    map(() => {
      refuseIfAny(errorsIn(form, value), 'The form is invalid');
      return filledPart(form, value) as Filled<ReturnType<Form['getRawValue']>>;
    }),
  );
}
