import type { StandardSchemaV1 } from '@standard-schema/spec';
import { of, switchMap, type Observable } from 'rxjs';
import { cannotElicit, ErrorCode, hasCode, UnreadableAnswer } from '../../protocol/errors.js';
import {
  assertForm,
  CONFIRM_FORM,
  STRICT_CONFIRM_FORM,
  TEXT_FORM,
  UNFIT_ANSWER,
} from '../../protocol/form-rules.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { toRenderableForm } from '../../schema/forms/form.js';
import type { ConfirmOptions, ElicitOptions } from '../call/action-context.js';
import type { Interpretation } from '../call/call-report.js';
import type { ElicitAnswer, FormSource } from '../call/caller.js';
import type { OpenCall } from '../call/open-call.js';
import { decode$, describeAnswer } from '../call/validation.js';

const isAccepted = ({ action }: ElicitAnswer): boolean => action === 'accept';

const isTicked = (answer: ElicitAnswer): boolean =>
  isAccepted(answer) && (answer.value as { confirmed?: unknown } | undefined)?.confirmed === true;

const FILLED_IN: Interpretation<ElicitAnswer, unknown> = {
  ofAnswer: (answer) => (isAccepted(answer) ? (answer.value ?? {}) : null),
};

/** A confirmation's form is always valid, so -32602 says that the user's answer did not fit it. */
const unconfirmed = (error: unknown): false | undefined =>
  error instanceof UnreadableAnswer ||
  hasCode(error, ErrorCode.InvalidParams) ||
  hasCode(error, ErrorCode.ElicitationNotAvailable)
    ? false
    : undefined;

const CONFIRMED = { ofAnswer: isAccepted, ofError: unconfirmed };
const STRICTLY_CONFIRMED = { ofAnswer: isTicked, ofError: unconfirmed };

/** Whether the agent, or else a dialog of the app's, can ask the user. */
const canAskUser = ({ caller, settings }: OpenCall): boolean =>
  caller.capabilities.elicitation || settings.dialogs.isAnyLive;

function askUser$<T>(
  call: OpenCall,
  question: string,
  schema: JsonSchema,
  source: FormSource,
  interpretation: Interpretation<ElicitAnswer, T>,
): Observable<T> {
  const { caller, report, settings } = call;
  if (!canAskUser(call)) throw cannotElicit();
  assertForm(schema);
  const request = { invocationId: report.invocationId, question, schema };
  const ask = (): Observable<ElicitAnswer> => {
    if (settings.dialogs.alwaysAsks || !caller.capabilities.elicitation)
      return settings.dialogs.ask$(request, source, report.actionName, settings);
    if (!caller.elicit$) throw cannotElicit();
    return caller.elicit$(request, source);
  };
  return report.question$('elicit', request, ask, interpretation);
}

export const elicit$ = (
  call: OpenCall,
  question: string,
  { jsonSchema = TEXT_FORM }: ElicitOptions = {},
): Observable<unknown> => askUser$(call, question, jsonSchema, 'raw', FILLED_IN);

export function elicitAs$<T>(
  call: OpenCall,
  schema: StandardSchemaV1<unknown, T>,
  question: string,
): Observable<T | null> {
  const form = toRenderableForm(describeAnswer(schema));
  return askUser$(call, question, form.schema, 'derived', FILLED_IN).pipe(
    switchMap((raw) =>
      raw === null
        ? of(null)
        : decode$(schema, form.complete(raw), call.settings, UNFIT_ANSWER, { raw }),
    ),
  );
}

export function confirm$(
  call: OpenCall,
  question: string,
  options?: ConfirmOptions,
): Observable<boolean> {
  if (!canAskUser(call)) return of(false);
  return options?.strict
    ? askUser$(call, question, STRICT_CONFIRM_FORM, 'confirm', STRICTLY_CONFIRMED)
    : askUser$(call, question, CONFIRM_FORM, 'confirm', CONFIRMED);
}
