import type { CallEvent, Consent } from '../../core/call/events.js';
import { clip, wellFormed } from '../well-formed.js';

const MOST_NAMED = 20;
const LONGEST_PATH = 100;

const CONSENT_NOTES: Partial<Record<Consent, string>> = {
  declined: 'The user declined when the action asked them.',
  unasked: 'The user could not be asked to confirm, so the action took that for a no.',
};

/** What a model must be told beside a call's output, which by itself may look like a success. */
export class Notes {
  readonly #texts: Set<string>;

  constructor(earlier: readonly string[] = []) {
    this.#texts = new Set(earlier);
  }

  get texts(): string[] {
    return [...this.#texts];
  }

  /** Takes the paths of the arguments that had no effect. */
  addIgnored(ignored: readonly string[]): void {
    if (ignored.length === 0) return;
    const named = ignored.slice(0, MOST_NAMED).map((path) => wellFormed(clip(path, LONGEST_PATH)));
    if (ignored.length > MOST_NAMED) named.push(`and ${ignored.length - MOST_NAMED} more`);
    this.#texts.add(
      `These arguments are not in the tool's schema, and were ignored: ${named.join(', ')}`,
    );
  }

  /** Takes each event of the call. */
  observe(event: CallEvent): void {
    const note = event.type === 'consent' && CONSENT_NOTES[event.state];
    if (note) this.#texts.add(note);
  }
}

/** An object that is shown in place of any text has to carry the notes itself. */
export const withNotes = (
  shown: Record<string, unknown>,
  notes: readonly string[],
): Record<string, unknown> =>
  notes.length > 0 ? { ...shown, 'tesseron/note': notes.join('\n') } : shown;
