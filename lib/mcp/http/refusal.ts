import { jsonAnswer, type Answer } from './exchange.js';

/** JSON-RPC's code for a server's own errors. */
const SERVER_ERROR = -32000;

interface Details {
  readonly code?: number;
  readonly data?: unknown;
  /** That of the request, if it is known. */
  readonly id?: unknown;
  readonly headers?: Record<string, string>;
}

/** Why a request is not served: an HTTP status, with a JSON-RPC error as its body. */
export class Refusal extends Error {
  readonly answer: Answer;

  constructor(status: number, message: string, details: Details = {}) {
    super(message);
    const { code = SERVER_ERROR, data, headers } = details;
    const id = ['string', 'number'].includes(typeof details.id) ? details.id : null;
    const error = { code, message, data };
    this.answer = jsonAnswer(status, { jsonrpc: '2.0', id, error }, headers);
  }
}

export const bodyTooLarge = (maxBytes: number): Refusal =>
  new Refusal(413, `The body is too large: limits.bodyBytes is ${maxBytes}`);
