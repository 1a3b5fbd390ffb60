import type { StandardSchemaV1 } from '@standard-schema/spec';
import { switchMap } from 'rxjs';
import { cannotSample, ErrorCode } from '../protocol/errors.js';
import { withoutUndefined } from '../protocol/json-values.js';
import { parseModelJson } from '../schema/model-json.js';
import { validValue } from '../schema/validate.js';
import type { SampleOptions } from './action-context.js';
import { decode$, describeAnswer, type Question } from './question.js';

const MISFIT = "The model's reply does not fit its schema";

export const sample =
  (prompt: string, options?: SampleOptions): Question<unknown> =>
  ({ peer, capabilities }, invocationId) => {
    if (!capabilities.sampling) throw cannotSample();
    const params = withoutUndefined({
      invocationId,
      prompt,
      schema: options?.jsonSchema,
      maxTokens: options?.maxTokens,
    });
    return peer.request$('sampling/request', params, ({ content }) => content);
  };

export const sampleAs =
  <T>(schema: StandardSchemaV1<unknown, T>, prompt: string, options?: SampleOptions): Question<T> =>
  (connection, invocationId) =>
    sample(prompt, { ...options, jsonSchema: describeAnswer(schema) })(
      connection,
      invocationId,
    ).pipe(
      switchMap((raw) => {
        const value =
          typeof raw === 'string'
            ? validValue(parseModelJson(raw), ErrorCode.HandlerError, MISFIT, { raw })
            : raw;
        return decode$(schema, value, connection, MISFIT, { raw });
      }),
    );
