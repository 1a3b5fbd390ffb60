import {
  defaultIfEmpty,
  defer,
  map,
  repeat,
  Subscription,
  take,
  takeUntil,
  tap,
  type Observable,
} from 'rxjs';
import { cannotElicit, ErrorCode } from '../../protocol/errors.js';
import { UNFIT_ANSWER, unfitAnswer } from '../../protocol/form-rules.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { checkAnswer } from '../../schema/forms/check-answer.js';
import { validValue } from '../../schema/validate.js';
import { OnceSubject } from '../../util/once-subject.js';
import { result$, type HandlerResult, type RunSettings } from '../../util/result.js';
import { takingTurns } from '../../util/taking-turns.js';
import type { ElicitAnswer, FormRequest, FormSource } from '../call/caller.js';

/** What a dialog is to ask the user. */
export interface DialogQuestion {
  readonly kind: 'confirm' | 'form';
  readonly question: string;
  /** The form's fields, as MCP has them. A confirmation needs none of them filled in. */
  readonly schema: JsonSchema;
  readonly actionName: string;
  /** Aborts if the question is withdrawn before its answer. */
  readonly signal: AbortSignal;
}

/** The app's own way to ask its user. Of an Observable, the first value counts. */
export type Dialog = (question: DialogQuestion) => HandlerResult<ElicitAnswer>;

/** The options of `app.useDialog`. */
export interface DialogOptions {
  /** Asks here even if the agent could ask, so that the agent cannot answer for the user. */
  readonly always?: boolean;
}

interface LiveDialog extends DialogOptions {
  readonly dialog: Dialog;
  readonly withdrawn$: OnceSubject<void>;
}

/** One app's dialogs. Questions come one at a time, to the newest that is live. */
export class Dialogs {
  #live: readonly LiveDialog[] = [];
  readonly #inTurn = takingTurns();

  get isAnyLive(): boolean {
    return this.#live.length > 0;
  }

  get alwaysAsks(): boolean {
    return this.#live.some(({ always }) => always);
  }

  add(dialog: Dialog, { always }: DialogOptions = {}): Subscription {
    const added = { dialog, always, withdrawn$: new OnceSubject<void>() };
    this.#live = [...this.#live, added];
    return new Subscription(() => {
      this.#live = this.#live.filter((other) => other !== added);
      added.withdrawn$.next();
    });
  }

  /** A question whose dialog is withdrawn goes to the next one. */
  ask$(
    { question, schema }: FormRequest,
    source: FormSource,
    actionName: string,
    settings: RunSettings,
  ): Observable<ElicitAnswer> {
    const kind = source === 'confirm' ? 'confirm' : 'form';
    const show$ = defer(() => {
      const newest = this.#live.at(-1);
      if (!newest) throw cannotElicit();
      const withdrawal = new AbortController();
      let isAnswered = false;
      const asked = { kind, question, schema, actionName, signal: withdrawal.signal } as const;
      return result$<ElicitAnswer>(() => newest.dialog(asked), settings).pipe(
        defaultIfEmpty({ action: 'cancel' } as const),
        tap({
          next: () => (isAnswered = true),
          unsubscribe: () => isAnswered || withdrawal.abort(),
        }),
        takeUntil(newest.withdrawn$),
      );
    });
    return show$.pipe(
      repeat(),
      take(1),
      this.#inTurn,
      map((answer) => accepted(answer, schema, source)),
    );
  }
}

function accepted(answer: ElicitAnswer, schema: JsonSchema, source: FormSource): ElicitAnswer {
  const { action, value = {} } = answer ?? {};
  if (action === 'decline' || action === 'cancel') return { action };
  if (action !== 'accept') throw unfitAnswer('its action is not accept, decline or cancel');
  // A person has seen the dialog, which is all that a strict confirmation's checkbox is for.
  if (source === 'confirm') return { action, value: { confirmed: true, ...(value as object) } };
  if (source === 'derived') return { action, value };
  return {
    action,
    value: validValue(checkAnswer(schema, value), ErrorCode.InvalidParams, UNFIT_ANSWER),
  };
}
