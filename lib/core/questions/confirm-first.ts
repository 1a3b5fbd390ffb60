import { switchMap } from 'rxjs';
import { ErrorCode, TesseronError } from '../../protocol/errors.js';
import { withDefaults } from '../../schema/values/defaults.js';
import type { Action, Middleware } from '../app/action.js';
import type { OpenCall } from '../call/open-call.js';
import { verdict$ } from './elicitation.js';

const LONGEST_TEXT = 1000;
const LONGEST_INPUT = 20_000;

/** What would hide or reorder the text around it. JSON has escaped the other control characters. */
const UNSEEN = /[\p{Cf}\p{Zl}\p{Zp}\u007f-\u009f]/gu;

const escaped = (character: string): string =>
  character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

const shortened = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, most)}… (${text.length - most} more characters)` : text;

/** Each text is cut by itself first, so that a long one cannot push a later field out of sight. */
function questionFor({ name, inputSchema = {} }: Action, input: unknown): string {
  const json = JSON.stringify(
    withDefaults(inputSchema, input),
    (_, value: unknown) => (typeof value === 'string' ? shortened(value, LONGEST_TEXT) : value),
    2,
  );
  if (json === '{}') return `Run ${name}?`;
  return `Run ${name} with this input?\n${shortened(json, LONGEST_INPUT).replace(UNSEEN, escaped)}`;
}

/**
 * The step for `requiresConfirmation`. It shows what the agent gave, and not what the validator
 * made of that, since a transform may have loaded what the agent is not to see.
 */
export const confirmingFirst =
  (call: OpenCall, given: unknown): Middleware =>
  ({ action }, next) =>
    verdict$(call, questionFor(action, given)).pipe(
      switchMap((verdict) => {
        if (verdict === 'agreed') return next();
        const notRun = `so ${action.name} was not run`;
        throw verdict === 'declined'
          ? new TesseronError(ErrorCode.Cancelled, `The user declined, ${notRun}`)
          : new TesseronError(
              ErrorCode.ElicitationNotAvailable,
              `The user could not be asked to confirm, ${notRun}`,
            );
      }),
    );
