import type { TraceEntry } from '../core/call/events.js';
import { recordedEntry } from '../recording/to-recording.js';

export const HISTORY_LIMITS = {
  calls: 200,
  stepsOfACall: 10_000,
  charsOfACall: 5_000_000,
  charsOfAValue: 100_000,
  charsInAll: 10_000_000,
};

/** One entry of the trace, as a copy that shares nothing with the app. */
export interface KeptStep {
  readonly entry: TraceEntry;
  /** Its place among the steps of all calls, which `at` cannot give within one clock tick. */
  readonly order: number;
  readonly chars: number;
}

/** A call of an action, or one read of a resource. */
export interface KeptCall {
  readonly name: string;
  readonly invocationId?: string;
  readonly steps: [KeptStep, ...KeptStep[]];
  /** How many steps made room for later ones. */
  droppedSteps: number;
  chars: number;
  isOpen: boolean;
}

/** The newest calls, within `HISTORY_LIMITS`. */
export class CallHistory {
  /** How many calls have made room for later ones, or were cleared. */
  droppedCalls = 0;
  #calls: KeptCall[] = [];
  #chars = 0;
  #nextOrder = 0;

  /** An open call that `isPinned` is never dropped. */
  constructor(private readonly isPinned: (call: KeptCall) => boolean = () => false) {}

  /** The oldest first. */
  get calls(): readonly KeptCall[] {
    return this.#calls;
  }

  /** What is kept, in the order in which it happened. A call that lacks steps says so in its first entry. */
  entries(): TraceEntry[] {
    const gaps = new Map(this.#calls.map(({ steps, droppedSteps }) => [steps[0], droppedSteps]));
    return inOrder(this.#calls).map((step) =>
      gaps.get(step)
        ? { ...step.entry, incomplete: `the panel could not keep ${gaps.get(step)} of its steps` }
        : step.entry,
    );
  }

  add(entry: TraceEntry): void {
    if (entry.type === 'started' || entry.type === 'read') this.#begin(entry);
    else this.#continue(entry);
    const { calls, charsInAll } = HISTORY_LIMITS;
    while (this.#calls.length > calls || this.#chars > charsInAll) if (!this.#dropOldest()) break;
  }

  /** Forgets the calls that have ended. */
  clear(): void {
    for (const call of this.#calls.filter(({ isOpen }) => !isOpen)) this.#drop(call);
  }

  #begin(entry: TraceEntry & { type: 'started' | 'read' }): void {
    const identity =
      entry.type === 'read'
        ? { name: entry.resourceName, isOpen: false }
        : { name: entry.actionName, invocationId: entry.invocationId, isOpen: true };
    const step = this.#keep(entry);
    this.#calls.push({ ...identity, steps: [step], droppedSteps: 0, chars: step.chars });
  }

  #continue(entry: Exclude<TraceEntry, { type: 'read' }>): void {
    // Two agents may use the same id.
    const call = this.#calls.findLast(
      ({ isOpen, invocationId, name }) =>
        isOpen &&
        invocationId === entry.invocationId &&
        (!('actionName' in entry) || name === entry.actionName),
    );
    if (!call) return;
    call.isOpen = entry.type !== 'settled';
    const step = this.#keep(entry);
    call.steps.push(step);
    call.chars += step.chars;
    const { stepsOfACall, charsOfACall } = HISTORY_LIMITS;
    while (call.steps.length > 2 && (call.steps.length > stepsOfACall || call.chars > charsOfACall))
      this.#thin(call);
  }

  #keep(live: TraceEntry): KeptStep {
    // The entry is copied through text, since a slice of a long string would keep the whole string
    // in memory.
    const json = JSON.stringify(recordedEntry(live, HISTORY_LIMITS.charsOfAValue));
    this.#chars += json.length;
    return { entry: JSON.parse(json) as TraceEntry, order: this.#nextOrder++, chars: json.length };
  }

  /** Drops the oldest progress or log, or failing that, whatever followed the start. */
  #thin(call: KeptCall): void {
    const minor = call.steps.findIndex(({ entry }) => ['progress', 'log'].includes(entry.type));
    const [{ chars }] = call.steps.splice(Math.max(minor, 1), 1) as [KeptStep];
    this.#chars -= chars;
    call.chars -= chars;
    call.droppedSteps++;
  }

  #dropOldest(): boolean {
    const older = this.#calls.slice(0, -1);
    const call = older.find(({ isOpen }) => !isOpen) ?? older.find((open) => !this.isPinned(open));
    if (call) this.#drop(call);
    return call !== undefined;
  }

  #drop(call: KeptCall): void {
    this.#calls.splice(this.#calls.indexOf(call), 1);
    this.#chars -= call.chars;
    this.droppedCalls++;
  }
}

export const inOrder = (calls: readonly KeptCall[]): KeptStep[] =>
  calls.flatMap(({ steps }) => steps).sort((a, b) => a.order - b.order);
