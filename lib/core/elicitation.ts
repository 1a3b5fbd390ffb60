import type { StandardSchemaV1 } from '@standard-schema/spec';
import { catchError, of, switchMap, type Observable } from 'rxjs';
import { cannotElicit, ErrorCode, hasCode } from '../protocol/errors.js';
import {
  assertForm,
  CONFIRM_FORM,
  STRICT_CONFIRM_FORM,
  TEXT_FORM,
} from '../protocol/form-rules.js';
import type { Result } from '../protocol/methods.js';
import { UnreadableAnswer } from '../rpc/classify.js';
import { toRenderableForm } from '../schema/form.js';
import type { ConfirmOptions, ElicitOptions } from './action-context.js';
import { decode$, describeAnswer, type Question } from './question.js';

type Answer = Result<'elicitation/request'>;

const isAccepted = ({ action }: Answer): boolean => action === 'accept';
const isTicked = (answer: Answer): boolean =>
  isAccepted(answer) && (answer.value as { confirmed?: unknown } | undefined)?.confirmed === true;
const valueOrNull = (answer: Answer): unknown => (isAccepted(answer) ? (answer.value ?? {}) : null);

export const elicit =
  (question: string, { jsonSchema: schema = TEXT_FORM }: ElicitOptions = {}): Question<unknown> =>
  ({ peer, capabilities }, invocationId) => {
    if (!capabilities.elicitation) throw cannotElicit();
    assertForm(schema);
    return peer.request$('elicitation/request', { invocationId, question, schema }, valueOrNull);
  };

export const elicitAs =
  <T>(schema: StandardSchemaV1<unknown, T>, question: string): Question<T | null> =>
  (connection, invocationId) => {
    const form = toRenderableForm(describeAnswer(schema));
    return elicit(question, { jsonSchema: form.schema })(connection, invocationId).pipe(
      switchMap((raw) =>
        raw === null
          ? of(null)
          : decode$(schema, form.complete(raw), connection, 'The answer does not fit its form', {
              raw,
            }),
      ),
    );
  };

export const confirm =
  (question: string, options?: ConfirmOptions): Question<boolean> =>
  ({ peer, capabilities }, invocationId) => {
    if (!capabilities.elicitation) return of(false);
    const [schema, isConfirmed] = options?.strict
      ? [STRICT_CONFIRM_FORM, isTicked]
      : [CONFIRM_FORM, isAccepted];
    return peer
      .request$('elicitation/request', { invocationId, question, schema }, isConfirmed)
      .pipe(catchError(notConfirmed$));
  };

function notConfirmed$(error: unknown): Observable<boolean> {
  // The form is always valid, so -32602 is a gateway saying that the user's answer did not fit it.
  const isAboutTheAnswer =
    error instanceof UnreadableAnswer || hasCode(error, ErrorCode.InvalidParams);
  if (isAboutTheAnswer || hasCode(error, ErrorCode.ElicitationNotAvailable)) return of(false);
  throw error;
}
