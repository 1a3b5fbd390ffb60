import type { Readable } from 'node:stream';
import { Subscription } from 'rxjs';
import { OnceSubject } from '../../util/once-subject.js';

/** An HTTP request, in a form that suits both Node and `fetch`. */
export interface Incoming {
  readonly method: string;
  readonly path: string;
  readonly host: string | undefined;
  /** The address of the other end. `fetch` does not know it. */
  readonly peer?: string;
  /** Takes a name in lower case. */
  readonly header: (name: string) => string | undefined;
  /** Gives the body as text, or as a framework has parsed it. It throws a Refusal. */
  readonly readBody: (maxBytes: number) => Promise<unknown>;
  /** The head of the request, as `authenticate` gets it. It throws a Refusal. */
  readonly toRequest: () => Request;
}

/** An HTTP response, likewise. */
export interface Answer {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string | Readable;
}

export const ACCEPTED: Answer = { status: 202, headers: {} };

export const jsonAnswer = (status: number, json: unknown, headers = {}): Answer => ({
  status,
  headers: { 'content-type': 'application/json', ...headers },
  body: JSON.stringify(json),
});

/** One request's lifetime. It is open until its answer is complete, or its client has gone. */
export class Exchange extends Subscription {
  readonly dropped$ = new OnceSubject<void>();
  /** Lasts until the answer has left this process, which a slow reader may put off. */
  readonly delivery = new Subscription();

  constructor(readonly incoming: Incoming) {
    super();
  }

  drop(): void {
    if (!this.closed) this.dropped$.next();
    this.unsubscribe();
  }
}
