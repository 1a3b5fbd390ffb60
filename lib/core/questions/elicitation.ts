import type { StandardSchemaV1 } from '@standard-schema/spec';
import { defer, map, of, switchMap, tap, using, type Observable, type Subscription } from 'rxjs';
import {
  cannotElicit,
  ErrorCode,
  hasCode,
  TesseronError,
  tooLate,
  UnreadableAnswer,
} from '../../protocol/errors.js';
import {
  assertForm,
  CONFIRM_FORM,
  STRICT_CONFIRM_FORM,
  TEXT_FORM,
  UNFIT_ANSWER,
} from '../../protocol/form-rules.js';
import { recordOf } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { readAnswer } from '../../schema/forms/check-answer.js';
import { toRenderableForm } from '../../schema/forms/form.js';
import { isLocalUrl, parseUrl } from '../../util/local-access.js';
import { deadline } from '../../util/operators/deadline.js';
import type { Interpretation } from '../call/call-report.js';
import { whileStillOffered } from '../call/call.js';
import type { ElicitAnswer, FormSource } from '../call/caller.js';
import { isOpen, type OpenCall } from '../call/open-call.js';
import { decode$, describeAnswer } from '../call/validation.js';
import type { ConfirmOptions, ElicitOptions, QuestionOptions } from '../context/action-context.js';

const QUESTION_TIMEOUT_MS = 10 * 60_000;

type ConfirmOutcome = 'agreed' | 'declined' | 'unasked';

/** One question to the user, and what its answer means. */
interface Question<T> extends Interpretation<ElicitAnswer, T>, QuestionOptions {
  readonly question: string;
  readonly schema: JsonSchema;
  readonly source: FormSource;
  readonly url?: string | undefined;
}

/** Whether the agent, or else a dialog of the app's, can ask the user. */
const canAskUser = ({ caller, settings }: OpenCall): boolean =>
  caller.capabilities.elicitation || settings.dialogs.canAsk(settings.principal);

function askUser$<T>(call: OpenCall, asked: Question<T>): Observable<T> {
  const { caller, report, settings } = call;
  const { question, schema, source, url } = asked;
  const { timeoutMs = Math.max(QUESTION_TIMEOUT_MS, call.deadline.ms) } = asked;
  if (!url && !canAskUser(call)) throw cannotElicit();
  assertForm(schema);
  if (typeof timeoutMs !== 'number' || !(timeoutMs > 0))
    throw new TesseronError(ErrorCode.InvalidParams, 'timeoutMs must be a positive number');

  const request = { invocationId: report.invocationId, question, schema, ...(url && { url }) };
  const answer$ = defer(() => {
    // A dialog has no way to show a URL.
    if (!url && (settings.dialogs.alwaysAsks || !caller.capabilities.elicitation))
      return settings.dialogs.ask$(request, source, {
        ...settings,
        actionName: report.actionName,
        isOpen: () => isOpen(call),
      });
    if (!caller.elicit$) throw cannotElicit();
    return caller.elicit$(request, source);
  }).pipe(
    deadline(timeoutMs, tooLate(`${report.actionName} timed out: the user had not answered`)),
    whileStillOffered(call),
  );
  const ask = (): Observable<ElicitAnswer> =>
    using(
      () => pauseDeadline(call),
      () => answer$,
    );
  return report.question$('elicit', request, ask, asked);
}

function pauseDeadline({ deadline, report }: OpenCall): Subscription {
  const pause = deadline.pause();
  report.consent('asking');
  pause.add(() => report.consent('asked'));
  return pause;
}

function fillIn$(
  call: OpenCall,
  question: Omit<Question<unknown>, 'ofAnswer'>,
): Observable<unknown> {
  function ofAnswer({ action, value }: ElicitAnswer): unknown {
    if (action === 'accept') return readAnswer(question.schema, value ?? {});
    call.report.consent('declined');
    return null;
  }
  return askUser$(call, { ...question, ofAnswer });
}

export const elicit$ = (
  call: OpenCall,
  question: string,
  { jsonSchema: schema = TEXT_FORM, timeoutMs }: ElicitOptions = {},
): Observable<unknown> => fillIn$(call, { question, schema, source: 'raw', timeoutMs });

export function elicitAs$<T>(
  call: OpenCall,
  schema: StandardSchemaV1<unknown, T>,
  question: string,
  { timeoutMs }: QuestionOptions = {},
): Observable<T | null> {
  const form = toRenderableForm(describeAnswer(schema));
  return fillIn$(call, { question, schema: form.schema, source: 'derived', timeoutMs }).pipe(
    switchMap((raw) =>
      raw === null
        ? of(null)
        : decode$(schema, form.complete(raw), call.settings, UNFIT_ANSWER, { raw }),
    ),
  );
}

/** A confirmation's form is always valid, so -32602 says that the user's answer did not fit it. */
const meansUnasked = (error: unknown): boolean =>
  error instanceof UnreadableAnswer ||
  hasCode(error, ErrorCode.InvalidParams) ||
  hasCode(error, ErrorCode.ElicitationNotAvailable);

export function safeUrl(text: string): string {
  const url = parseUrl(String(text).trim());
  if (url?.protocol === 'https:' || (url?.protocol === 'http:' && isLocalUrl(url))) return url.href;
  throw new TesseronError(ErrorCode.InvalidParams, 'url must be https, or http on this machine');
}

export function verdict$(
  call: OpenCall,
  question: string,
  options: ConfirmOptions = {},
): Observable<ConfirmOutcome> {
  const url = options.url === undefined ? undefined : safeUrl(options.url);
  const strict = options.strict && !url;
  if (url ? !call.opensUrls : !canAskUser(call)) return of('unasked');
  const isYes = ({ action, value }: ElicitAnswer): boolean =>
    action === 'accept' && (recordOf(value).confirmed ?? !strict) === true;
  return askUser$<ConfirmOutcome>(call, {
    question,
    schema: strict ? STRICT_CONFIRM_FORM : CONFIRM_FORM,
    source: 'confirm',
    url,
    timeoutMs: options.timeoutMs,
    ofAnswer: (answer) => (isYes(answer) ? 'agreed' : 'declined'),
    ofError: (error) => (meansUnasked(error) ? 'unasked' : undefined),
  });
}

export const confirm$ = (
  call: OpenCall,
  question: string,
  options?: ConfirmOptions,
): Observable<boolean> =>
  verdict$(call, question, options ?? {}).pipe(
    tap((verdict) => verdict === 'agreed' || call.report.consent(verdict)),
    map((verdict) => verdict === 'agreed'),
  );
