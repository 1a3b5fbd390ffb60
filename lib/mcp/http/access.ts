import { isLocalUrl, originOf, parseUrl, parseUrls, whyNotLocal } from '../../util/local-access.js';
import { refusal } from '../errors.js';
import type { Exchange, HttpHeaders } from './exchange.js';
import type { McpOptions } from './options.js';

export const HTTP_METHODS = ['GET', 'POST', 'DELETE'];

const CURE = "Set authenticate. To serve everyone on purpose, give it () => ({ id: 'me' }).";

/** Which machines, names and websites may reach the endpoint. */
export class Access {
  readonly #isLocalOnly: boolean;
  readonly #hosts: ReadonlySet<string> | undefined;
  readonly #origins: ReadonlySet<string>;

  constructor({ authenticate, allowedHosts, allowedOrigins = [] }: McpOptions) {
    const hosts = parseUrls('allowedHosts', allowedHosts ?? [], 'example.com', 'http://');
    const origins = parseUrls('allowedOrigins', allowedOrigins, 'https://example.com');
    this.#isLocalOnly = !authenticate;
    this.#hosts = allowedHosts && new Set(hosts.map(({ hostname }) => hostname));
    this.#origins = new Set(origins.map(originOf));
  }

  /** Gives the host that the request names, unless that or its sender is refused. */
  admitHost(exchange: Exchange): URL {
    const doubt = this.#isLocalOnly && whyNotLocal(exchange);
    if (doubt)
      throw refusal(
        403,
        `Without authenticate, only this machine is served, and ${doubt}. ${CURE}`,
      );
    const host = parseUrl(`http://${exchange.host ?? ''}`);
    // A website whose name points at 127.0.0.1 passes every other check.
    const passesUnlisted = this.#isLocalOnly ? isLocalUrl(host) : !this.#hosts;
    if (host && (passesUnlisted || this.#hosts?.has(host.hostname))) return host;
    throw refusal(403, 'This Host is not allowed: add it to allowedHosts');
  }

  /** Gives the CORS headers for the request's website, unless that is refused. */
  admitOrigin({ header }: Exchange, host: URL): HttpHeaders {
    const sent = header('origin');
    // A browser always sends its origin, so a request with none is no website.
    if (sent === undefined) return {};
    const origin = parseUrl(sent);
    if (origin && this.#origins.has(originOf(origin)))
      return {
        'access-control-allow-origin': sent,
        'access-control-expose-headers':
          'Mcp-Session-Id, MCP-Protocol-Version, WWW-Authenticate, Retry-After',
        vary: 'Origin',
      };
    if (origin && (origin.host === host.host || (isLocalUrl(origin) && isLocalUrl(host))))
      return {};
    throw refusal(403, 'This Origin is not allowed: add it to allowedOrigins');
  }
}

/** The answer to a browser's `OPTIONS`. It counts only beside `access-control-allow-origin`. */
export const preflightHeaders = ({ header }: Exchange): HttpHeaders => ({
  'access-control-allow-methods': HTTP_METHODS.join(', '),
  'access-control-allow-headers': header('access-control-request-headers') ?? '',
  'access-control-max-age': '600',
});
