import { PLATFORM_REQUEST } from '../core/call/open-call.js';

/** As much as Express's request, Fastify's and our stand-in have in common. */
export interface PlatformRequest {
  readonly headers: Readonly<Record<string, unknown>>;
  readonly ip?: string;
}

/**
 * The HTTP request that carries a call, which its context or its reader has had from its start.
 * Any other call gets a stand-in of its own, since guards write to it.
 */
export const requestOf = (ctx: unknown): PlatformRequest =>
  (ctx as { [PLATFORM_REQUEST]?: PlatformRequest })[PLATFORM_REQUEST] ?? { headers: {} };

/** What a method that was written for routes does to its response. None of it reaches an agent. */
const RESPONSE_METHODS = [
  'header',
  'headers',
  'set',
  'setHeader',
  'append',
  'appendHeader',
  'removeHeader',
  'vary',
  'type',
  'status',
  'code',
  'cookie',
  'setCookie',
  'clearCookie',
  'on',
  'once',
  'off',
  'json',
  'send',
  'end',
  'sendStatus',
  'redirect',
];

/**
 * A response for guards, interceptors and filters. One HTTP response may carry many calls, or have
 * ended long before its call, so none of them gets the real one.
 */
export class StandInResponse {
  statusCode = 200;
  readonly headersSent = false;
  readonly locals = {};
  readonly raw = this;

  constructor() {
    for (const name of RESPONSE_METHODS) Object.assign(this, { [name]: () => this });
  }

  get = (): undefined => undefined;
  getHeader = (): undefined => undefined;
  getHeaders = (): object => ({});
  hasHeader = (): boolean => false;
}
