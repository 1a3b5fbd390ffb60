import { map, of, switchMap, type Observable } from 'rxjs';
import { handlerError } from '../../protocol/errors.js';
import { orNull } from '../../protocol/json-values.js';
import { MIB } from '../../protocol/limits.js';
import { utf8BytesOf } from '../../util/bytes.js';
import { toJsonValue } from '../call/json-value.js';
import type { OpenCall } from '../call/open-call.js';
import { decode$ } from '../call/validation.js';
import type { TaskSettings } from './task.js';

/** What the handler finds in `ctx.task.saved`. */
export const savedValue$ = (call: OpenCall, { checkpoint }: TaskSettings): Observable<unknown> =>
  checkpoint && call.task?.saved !== undefined
    ? decode$(checkpoint, call.task.saved, call.settings, 'The saved checkpoint no longer fits')
    : of(undefined);

/** It checks the value as a later run would find it, so a Date that JSON changes fails at once. */
export function saveCheckpoint$(
  call: OpenCall,
  { checkpoint }: TaskSettings,
  value: unknown,
): Observable<unknown> {
  const { report, settings, task } = call;
  if (!checkpoint) throw handlerError(`${report.actionName} needs task.checkpoint to save`);
  const json = JSON.stringify(toJsonValue(orNull(value), 'the checkpoint', settings.nesting));
  if (utf8BytesOf(json).length > MIB)
    throw handlerError('The checkpoint is too large: its JSON may take 1 MiB');
  return decode$(checkpoint, JSON.parse(json), settings, 'Invalid checkpoint').pipe(
    switchMap((saved) => (task?.store$?.(json) ?? of(undefined)).pipe(map(() => saved))),
  );
}
