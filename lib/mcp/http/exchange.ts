import type { Subscription } from 'rxjs';
import type { Outlet } from '../../rpc/outlet.js';
import type { Arrival } from '../../util/local-access.js';
import { refusal, type McpError } from '../errors.js';

export type HttpHeaders = Readonly<Record<string, string>>;

/** The body of a response that is sent bit by bit. */
export interface BodyStream {
  readonly outlet: Outlet;
  /** Ends the body once the client has read what was written. */
  end(): void;
  /** Gives up on the client. */
  abort(): void;
}

/** One HTTP request and its response, in a form that suits both Node and `fetch`. */
export interface Exchange extends Arrival {
  readonly method: string;
  readonly path: string;
  readonly host: string | undefined;
  /** The request as the app's framework has it. */
  readonly platformRequest?: unknown;
  /** Ends when the response has left this process, or the client has gone. */
  readonly lifetime: Subscription;
  /** Gives the body as bytes, or as a framework has parsed it. */
  readBody(maxBytes: number): Promise<unknown>;
  /** The head of the request, as `authenticate` gets it. */
  toRequest(): Request;
  respond(status: number, headers: HttpHeaders, body?: string): void;
  stream(status: number, headers: HttpHeaders): BodyStream;
}

export const JSON_HEADERS = { 'content-type': 'application/json' };

export const bodyTooLarge = (maxBytes: number): McpError =>
  refusal(413, `The body is too large: limits.bodyBytes is ${maxBytes}`);
