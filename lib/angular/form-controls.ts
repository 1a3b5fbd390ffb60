import type { AbstractControl } from '@angular/forms';
import { toJsonValue } from '../core/call/json-value.js';
import { DEFAULT_LIMITS } from '../protocol/limits.js';

export type ControlPath = readonly (string | number)[];

export interface FormIssue {
  readonly path: ControlPath;
  readonly message: string;
}

type Children = AbstractControl[] | Record<string, AbstractControl>;

/** The controls of a FormGroup or FormArray, whose classes this entry does not load. */
export const controlsOf = (control: AbstractControl): Children | undefined =>
  (control as { controls?: Children }).controls;

export function childrenOf(control: AbstractControl): [string | number, AbstractControl][] {
  const controls = controlsOf(control) ?? {};
  return Array.isArray(controls) ? [...controls.entries()] : Object.entries(controls);
}

export const isValidating = (control: AbstractControl): boolean =>
  control.pending || childrenOf(control).some(([, child]) => isValidating(child));

function describeError([name, detail]: [string, unknown]): string {
  // The error `email` mostly belongs to a field named `email`, and "email: email" would explain
  // nothing.
  if (name === 'email' && detail === true) return 'must be an email address';
  if (detail === true) return name;
  try {
    return `${name} (${typeof detail === 'string' ? detail : JSON.stringify(toJsonValue(detail, name, DEFAULT_LIMITS.nesting))})`;
  } catch {
    // A validator may give anything, such as a BigInt or the control itself.
    return name;
  }
}

export const partOf = (value: unknown, key: string | number): unknown =>
  Object.hasOwn(Object(value) as object, key) ? (value as Record<string, unknown>)[key] : undefined;

const isGivenWhole = (control: AbstractControl, given: unknown): boolean =>
  given !== undefined &&
  childrenOf(control).every(([key, child]) => isGivenWhole(child, partOf(given, key)));

/**
 * What the validators say, of this control and of those in it. An error's details may repeat the
 * value, as those of `pattern` do, so they are left out where the user may have typed it.
 */
export function errorsIn(
  control: AbstractControl,
  given: unknown,
  path: ControlPath = [],
): FormIssue[] {
  if (control.disabled) return [];
  const message = Object.entries(control.errors ?? {})
    .map(([name, detail]) => describeError([name, isGivenWhole(control, given) ? detail : true]))
    .join(', ');
  return [
    ...(control.errors ? [{ path, message }] : []),
    ...childrenOf(control).flatMap(([key, child]) =>
      errorsIn(child, partOf(given, key), [...path, key]),
    ),
  ];
}

/** Why a user could not enter this value here, whatever the validators would say. */
export function misfitsOf(
  control: AbstractControl,
  value: unknown,
  path: ControlPath = [],
): FormIssue[] {
  const controls = controlsOf(control);
  if (value === undefined) return [];
  if (!controls) return control.disabled ? [{ path, message: 'is disabled' }] : [];
  if (Array.isArray(controls)) {
    if (!Array.isArray(value) || value.length !== controls.length)
      return [{ path, message: `must be a list of length ${controls.length}` }];
    return controls.flatMap((child, index) => misfitsOf(child, value[index], [...path, index]));
  }
  if (typeof value !== 'object' || value === null || Array.isArray(value))
    return [{ path, message: 'must be an object' }];
  const unknownField = `is not in the form, which has ${Object.keys(controls).join(', ')}`;
  return Object.entries(value).flatMap(([key, field]) =>
    Object.hasOwn(controls, key)
      ? misfitsOf(controls[key]!, field, [...path, key])
      : [{ path: [...path, key], message: unknownField }],
  );
}
