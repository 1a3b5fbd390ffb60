import type { Readable } from 'node:stream';
import { Subscription } from 'rxjs';
import { OnceSubject } from '../../util/once-subject.js';

/** An HTTP response, in a form that suits both Node and `fetch`. */
export interface Answer {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string | Readable;
}

/** One HTTP request. It is open until its answer is complete, or its client has gone. */
export class Exchange extends Subscription {
  readonly dropped$ = new OnceSubject<void>();

  constructor(
    /** Its body is not to be read: `readBody` has it. */
    readonly request: Request,
    /** Gives the body as text, or as a framework has parsed it. It throws a Refusal. */
    readonly readBody: (maxBytes: number) => Promise<unknown>,
    /** The address of the other end. `fetch` does not know it. */
    readonly peer?: string,
  ) {
    super();
  }

  drop(): void {
    if (!this.closed) this.dropped$.next();
    this.unsubscribe();
  }
}
