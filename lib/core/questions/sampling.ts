import type { StandardSchemaV1 } from '@standard-schema/spec';
import { switchMap, type Observable } from 'rxjs';
import { cannotSample, ErrorCode } from '../../protocol/errors.js';
import { withoutUndefined } from '../../protocol/json-values.js';
import { validValue } from '../../schema/validate.js';
import type { SampleOptions } from '../context/action-context.js';
import { asItCame } from '../call/call-report.js';
import { whileStillOffered } from '../call/call.js';
import type { OpenCall } from '../call/open-call.js';
import { decode$, describeAnswer } from '../call/validation.js';
import { parseModelJson } from './model-json.js';

const MISFIT = "The model's reply does not fit its schema";

export function sample$(
  call: OpenCall,
  prompt: string,
  options?: SampleOptions,
): Observable<unknown> {
  const { caller, report } = call;
  const ask$ = caller.capabilities.sampling && caller.sample$;
  if (!ask$) throw cannotSample();
  const request = withoutUndefined({
    invocationId: report.invocationId,
    prompt,
    schema: options?.jsonSchema,
    maxTokens: options?.maxTokens,
  });
  const ask = (): Observable<unknown> => ask$.call(caller, request).pipe(whileStillOffered(call));
  return report.question$('sample', request, ask, asItCame);
}

export function sampleAs$<T>(
  call: OpenCall,
  schema: StandardSchemaV1<unknown, T>,
  prompt: string,
  options?: SampleOptions,
): Observable<T> {
  return sample$(call, prompt, { ...options, jsonSchema: describeAnswer(schema) ?? {} }).pipe(
    switchMap((raw) => {
      const value =
        typeof raw === 'string'
          ? validValue(parseModelJson(raw), ErrorCode.HandlerError, MISFIT, { raw })
          : raw;
      return decode$(schema, value, call.settings, MISFIT, { raw });
    }),
  );
}
