import { randomUUID } from 'node:crypto';
import {
  inputRequired,
  ProtocolError,
  ProtocolErrorCode,
  type InputRequiredResult,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { Subscription } from 'rxjs';
import type { PreparedCall } from './client.js';
import { expiry } from './expiry.js';
import { PerPrincipal } from './per-principal.js';
import { RoundTripCall } from './round-trip-call.js';
import { abandoned$, type Visitor } from './visitor.js';

const PARKED_MS = 60 * 60_000;
const MOST_PARKED = 1000;

/** One request of a call: who sent it, and the tool or prompt that it names. */
export interface Round {
  readonly request: ServerContext;
  readonly visitor: Visitor;
  readonly target: string;
}

interface Parked {
  readonly call: RoundTripCall;
  readonly target: string;
  readonly place: Subscription;
}

/** The calls of 2026 clients that wait for their answers. */
export class ParkedCalls {
  /** Starts each state, so that one which strays to another replica can be told from a bad one. */
  readonly #prefix = `${randomUUID().slice(0, 8)}.`;
  /** By request state: unguessable, and good for one return, by its owner, to the same target. */
  readonly #parked = new PerPrincipal<string, Parked>();

  start<Result>(round: Round, run: PreparedCall<Result>): Promise<Result | InputRequiredResult> {
    return this.#carry(new RoundTripCall(run, round.request), round);
  }

  /** A call whose target is merely withdrawn goes on. One that `allow` now hides does not. */
  resume<Result>(
    round: Round,
    state: string,
    isHidden: boolean,
  ): Promise<Result | InputRequiredResult> {
    const parked = this.#parked.of(round.visitor.owner).get(state);
    if (parked?.target !== round.target || isHidden) throw this.#refusal(state);
    parked.place.unsubscribe();
    return this.#carry(parked.call, round);
  }

  clear(): void {
    for (const { call } of this.#parked.all()) call.unsubscribe();
  }

  async #carry<Result>(call: RoundTripCall, round: Round): Promise<Result | InputRequiredResult> {
    const { request, visitor } = round;
    const outcome = await call.round(request, () => abandoned$(request, visitor));
    if ('questions' in outcome)
      return inputRequired({
        inputRequests: outcome.questions,
        requestState: this.#park(call, round),
      });
    call.unsubscribe();
    if ('error' in outcome) throw outcome.error;
    return outcome.result as Result;
  }

  #park(call: RoundTripCall, { visitor: { owner }, target }: Round): string {
    this.#makeRoom(owner);
    const state = this.#prefix + randomUUID();
    const place = expiry(PARKED_MS, () => call.unsubscribe());
    this.#parked.set(owner, state, { call, target, place });
    place.add(() => this.#parked.delete(owner, state));
    call.add(place);
    return state;
  }

  /** Gives up the oldest result that nobody came back for, or else the oldest call. */
  #makeRoom(owner: string): void {
    const parked = this.#parked.of(owner);
    if (parked.size < MOST_PARKED) return;
    const calls = [...parked.values()].map(({ call }) => call);
    (calls.find(({ hasEnded }) => hasEnded) ?? calls[0])?.unsubscribe();
  }

  #refusal(state: string): ProtocolError {
    const why = state.startsWith(this.#prefix)
      ? 'This call is over: its requestState is unknown, spent or expired.'
      : 'This server process did not issue that requestState: it has restarted, or the call ' +
        'waits on another replica. Every request of one client must reach the same replica.';
    return new ProtocolError(ProtocolErrorCode.InvalidParams, `${why} Nothing was run again.`, {
      reason: 'invalid_request_state',
    });
  }
}
