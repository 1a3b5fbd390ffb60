import type { StandardSchemaV1 } from '@standard-schema/spec';
import { catchError, map, of, switchMap, type Observable } from 'rxjs';
import { cannotElicit, ErrorCode, hasCode, UnreadableAnswer } from '../protocol/errors.js';
import {
  assertForm,
  CONFIRM_FORM,
  STRICT_CONFIRM_FORM,
  TEXT_FORM,
} from '../protocol/form-rules.js';
import type { JsonSchema } from '../protocol/shapes.js';
import { toRenderableForm } from '../schema/form.js';
import type { ConfirmOptions, ElicitOptions } from './action-context.js';
import type { ElicitAnswer, FormSource } from './caller.js';
import type { OpenCall } from './open-call.js';
import { decode$, describeAnswer } from './validation.js';

const isAccepted = ({ action }: ElicitAnswer): boolean => action === 'accept';

const isTicked = (answer: ElicitAnswer): boolean =>
  isAccepted(answer) && (answer.value as { confirmed?: unknown } | undefined)?.confirmed === true;

const valueOrNull = (answer: ElicitAnswer): unknown =>
  isAccepted(answer) ? (answer.value ?? {}) : null;

/** Whether the agent, or else a dialog of the app's, can ask the user. */
export const canAskUser = ({ caller, settings }: OpenCall): boolean =>
  caller.capabilities.elicitation || settings.dialogs.isAnyLive;

function askUser$(
  call: OpenCall,
  question: string,
  schema: JsonSchema,
  source: FormSource,
): Observable<ElicitAnswer> {
  const { caller, report, settings } = call;
  if (!canAskUser(call)) throw cannotElicit();
  assertForm(schema);
  const request = { invocationId: report.invocationId, question, schema };
  return report.question$('elicit', request, () => {
    if (settings.dialogs.alwaysAsks || !caller.capabilities.elicitation)
      return settings.dialogs.ask$(request, source, report.actionName, settings);
    if (!caller.elicit$) throw cannotElicit();
    return caller.elicit$(request, source);
  });
}

export const elicit$ = (
  call: OpenCall,
  question: string,
  { jsonSchema = TEXT_FORM }: ElicitOptions = {},
): Observable<unknown> => askUser$(call, question, jsonSchema, 'raw').pipe(map(valueOrNull));

export function elicitAs$<T>(
  call: OpenCall,
  schema: StandardSchemaV1<unknown, T>,
  question: string,
): Observable<T | null> {
  const form = toRenderableForm(describeAnswer(schema));
  const misfit = 'The answer does not fit its form';
  return askUser$(call, question, form.schema, 'derived').pipe(
    map(valueOrNull),
    switchMap((raw) =>
      raw === null ? of(null) : decode$(schema, form.complete(raw), call.settings, misfit, { raw }),
    ),
  );
}

export function confirm$(
  call: OpenCall,
  question: string,
  options?: ConfirmOptions,
): Observable<boolean> {
  if (!canAskUser(call)) return of(false);
  const [schema, isConfirmed] = options?.strict
    ? [STRICT_CONFIRM_FORM, isTicked]
    : [CONFIRM_FORM, isAccepted];
  return askUser$(call, question, schema, 'confirm').pipe(map(isConfirmed), catchError(refused$));
}

function refused$(error: unknown): Observable<boolean> {
  // The form is always valid, so -32602 says that the user's answer did not fit it.
  const isAboutTheAnswer =
    error instanceof UnreadableAnswer || hasCode(error, ErrorCode.InvalidParams);
  if (isAboutTheAnswer || hasCode(error, ErrorCode.ElicitationNotAvailable)) return of(false);
  throw error;
}
