import type { AbstractControl } from '@angular/forms';
import { defer, first, interval, map, merge, startWith, type Observable } from 'rxjs';
import { ErrorCode, TesseronError } from '../protocol/errors.js';
import {
  childrenOf,
  controlsOf,
  errorsIn,
  isValidating,
  misfitsOf,
  type FormIssue,
  type Path,
} from './form-controls.js';

/** A validator that was started with `emitEvent: false` ends without a word. */
const RECHECK_MS = 50;

function refuseIfAny(issues: readonly FormIssue[], what: string): void {
  if (issues.length === 0) return;
  const lines = issues.map(({ path, message }) => `${path.join('.') || 'the form'}: ${message}`);
  throw new TesseronError(ErrorCode.InputValidation, `${what}: ${lines.join('; ')}`, issues);
}

/** Goes in the form's order, as a user does, since one field may reset or disable a later one. */
function enter(control: AbstractControl, value: unknown, path: Path = []): void {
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

/**
 * Fills a reactive form as a user would, waits for its validators, and gives its raw value. If
 * the form is invalid, it fails with -32004 and each control's path. It is cold, and never submits.
 *
 * ```ts
 * handler: (order) => fillForm(this.form, order),
 * ```
 */
export function fillForm<Form extends AbstractControl>(
  form: Form,
  value: unknown,
): Observable<ReturnType<Form['getRawValue']>> {
  return defer(() => {
    refuseIfAny(misfitsOf(form, value), 'Nothing was filled in');
    enter(form, value);
    return merge(form.statusChanges, interval(RECHECK_MS)).pipe(startWith(form.status));
  }).pipe(
    first(() => !isValidating(form)),
    map(() => {
      refuseIfAny(errorsIn(form), 'The form is invalid');
      return form.getRawValue() as ReturnType<Form['getRawValue']>;
    }),
  );
}
