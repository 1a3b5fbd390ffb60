import type { StandardSchemaV1 } from '@standard-schema/spec';
import { catchError, map, of, switchMap, throwError, type Observable } from 'rxjs';
import { cannotElicit, ErrorCode, hasCode } from '../protocol/errors.js';
import { assertForm, CONFIRM_FORM, STRICT_CONFIRM_FORM, TEXT_FORM } from '../protocol/form-rules.js';
import { isRecord } from '../protocol/frames.js';
import { UnreadableAnswer } from '../rpc/classify.js';
import { toRenderableForm } from '../schema/form.js';
import type { ConfirmOptions, ElicitOptions } from './action-context.js';
import { decode$, describeAnswer, type Question } from './question.js';

export const elicit =
  (question: string, { jsonSchema: schema = TEXT_FORM }: ElicitOptions = {}): Question<unknown> =>
  ({ peer, standing }, invocationId) => {
    if (!standing.capabilities.elicitation) throw cannotElicit();
    assertForm(schema);
    return peer
      .request$('elicitation/request', { invocationId, question, schema })
      .pipe(map(({ action, value }) => (action === 'accept' ? (value ?? {}) : null)));
  };

export const elicitAs =
  <T>(schema: StandardSchemaV1<unknown, T>, question: string): Question<T | null> =>
  (connection, invocationId) => {
    const form = toRenderableForm(describeAnswer(schema));
    return elicit(question, { jsonSchema: form.schema })(connection, invocationId).pipe(
      switchMap((raw) =>
        raw === null
          ? of(null)
          : decode$(schema, form.complete(raw), connection.guard, 'The answer does not fit its form', { raw }),
      ),
    );
  };

export const confirm =
  (question: string, options?: ConfirmOptions): Question<boolean> =>
  ({ peer, standing }, invocationId) => {
    if (!standing.capabilities.elicitation) return of(false);
    const strict = options?.strict;
    return peer
      .request$('elicitation/request', { invocationId, question, schema: strict ? STRICT_CONFIRM_FORM : CONFIRM_FORM })
      .pipe(
        map(({ action, value }) => action === 'accept' && (!strict || (isRecord(value) && value.confirmed === true))),
        catchError(notConfirmed$),
      );
  };

function notConfirmed$(error: unknown): Observable<boolean> {
  // The form is always valid, so -32602 is a gateway saying that the user's answer did not fit it.
  const isAboutTheAnswer = error instanceof UnreadableAnswer || hasCode(error, ErrorCode.InvalidParams);
  return isAboutTheAnswer || hasCode(error, ErrorCode.ElicitationNotAvailable) ? of(false) : throwError(() => error);
}
