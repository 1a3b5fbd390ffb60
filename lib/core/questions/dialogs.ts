import {
  defaultIfEmpty,
  defer,
  map,
  NEVER,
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
import { OnceSubject } from '../../util/operators/once-subject.js';
import { takingTurns } from '../../util/operators/taking-turns.js';
import type { Principal } from '../app/principal.js';
import type { ElicitAnswer, FormRequest, FormSource } from '../call/caller.js';
import { result$, type HandlerResult, type RunSettings } from '../running/result.js';

/** What a dialog is to ask the user. */
export interface DialogQuestion {
  readonly kind: 'confirm' | 'form';
  readonly question: string;
  /** The form's fields, as MCP has them. A confirmation needs none of them filled in. */
  readonly schema: JsonSchema;
  readonly actionName: string;
  /** Whose question it is. */
  readonly principal: Principal | undefined;
  /** Aborts if the question is withdrawn before its answer. */
  readonly signal: AbortSignal;
}

/** The app's own way to ask its user. Of an Observable, the first value counts. */
export type Dialog = (question: DialogQuestion) => HandlerResult<ElicitAnswer>;

/** The options of `app.useDialog`. */
export interface DialogOptions {
  /** Takes every question: those that the agent could ask itself, and those of any principal. */
  readonly always?: boolean;
}

interface LiveDialog extends DialogOptions {
  readonly dialog: Dialog;
  readonly withdrawn$: OnceSubject<void>;
}

/** The call that has a question. */
interface Asker extends RunSettings {
  readonly actionName: string;
  readonly principal: Principal | undefined;
  readonly isOpen: () => boolean;
}

/** One app's dialogs. Questions come one at a time, to the newest that is live. */
export class Dialogs {
  #live: readonly LiveDialog[] = [];
  readonly #inTurn = takingTurns();

  canAsk(principal: Principal | undefined): boolean {
    return this.#newestFor(principal) !== undefined;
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
    asker: Asker,
  ): Observable<ElicitAnswer> {
    const kind = source === 'confirm' ? 'confirm' : 'form';
    const { actionName, principal } = asker;
    const show$ = defer(() => {
      // A connection that closes ends its calls one by one, and so passes the turn along them.
      if (!asker.isOpen()) return NEVER;
      const newest = this.#newestFor(principal);
      if (!newest) throw cannotElicit();
      const withdrawal = new AbortController();
      let isAnswered = false;
      const { signal } = withdrawal;
      const asked = { kind, question, schema, actionName, principal, signal } as const;
      return result$<ElicitAnswer>(() => newest.dialog(asked), asker).pipe(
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

  /**
   * The person at a dialog may not be the caller. So only a dialog with `always` gets a principal's
   * questions.
   */
  #newestFor(principal: Principal | undefined): LiveDialog | undefined {
    return this.#live.findLast(({ always }) => always || !principal);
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
