import type { Answer } from './exchange.js';

/** JSON-RPC's code for a server's own errors. */
const SERVER_ERROR = -32000;

interface Details {
  readonly code?: number;
  readonly id?: unknown;
  readonly headers?: Record<string, string>;
}

export const jsonAnswer = (status: number, json: unknown, headers = {}): Answer => ({
  status,
  headers: { 'content-type': 'application/json', ...headers },
  body: JSON.stringify(json),
});

/** Why a request is not served: an HTTP status, with a JSON-RPC error as its body. */
export class Refusal extends Error {
  readonly answer: Answer;

  constructor(status: number, message: string, details: Details = {}) {
    super(message);
    const { code = SERVER_ERROR, id = null, headers } = details;
    this.answer = jsonAnswer(status, { jsonrpc: '2.0', id, error: { code, message } }, headers);
  }
}

export const bodyTooLarge = (maxBytes: number): Refusal =>
  new Refusal(413, `The body is too large: limits.bodyBytes is ${maxBytes}`);
