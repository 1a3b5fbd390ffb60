import { ensure } from '../../protocol/errors.js';
import { isLoopback } from '../../util/loopback.js';
import type { Answer, Incoming } from './exchange.js';
import type { McpOptions } from './options.js';
import { Refusal } from './refusal.js';

const METHODS = 'GET, POST, DELETE';

const parse = (url: string): URL | undefined => (URL.canParse(url) ? new URL(url) : undefined);
const originOf = ({ protocol, host }: URL): string => `${protocol}//${host.toLowerCase()}`;

/** Browsers resolve every name under `.localhost` to loopback by themselves. */
const isLocal = ({ hostname }: URL): boolean =>
  isLoopback(hostname) || hostname.endsWith('.localhost');

/** The peer, and those whom it says it is a proxy for. Such a claim can only shut a door. */
function sendersOf({ peer, header }: Incoming): string[] {
  const forwarded = [...(header('forwarded') ?? '').matchAll(/\bfor="?([^";,]*)/gi)];
  const named = [
    ...forwarded.map(([, address]) => address),
    ...(header('x-forwarded-for')?.split(',') ?? []),
    header('x-real-ip'),
  ].map((address) => address?.trim().replace(/^(\[.*\]|[\d.]+):\d+$/, '$1'));
  return [peer, ...named].filter((address) => address !== undefined);
}

function parseList(name: string, list: readonly string[], example: string, scheme = ''): URL[] {
  ensure(Array.isArray(list), name, `it must be a list, such as ["${example}"]`);
  return list.map((entry: unknown) => {
    const text = typeof entry === 'string' ? entry.trim() : '';
    const url = parse(text.includes('://') ? text : scheme + text);
    const rule = `${JSON.stringify(entry)} is not of the form "${example}"`;
    ensure(url?.host && !url.host.includes('*'), name, rule);
    return url;
  });
}

/** Which machines, names and websites may reach the endpoint. */
export class Access {
  readonly #isLocalOnly: boolean;
  readonly #hosts: ReadonlySet<string> | undefined;
  readonly #origins: ReadonlySet<string>;

  constructor({ authenticate, allowedHosts, allowedOrigins = [] }: McpOptions) {
    const hosts = parseList('allowedHosts', allowedHosts ?? [], 'example.com', 'http://');
    const origins = parseList('allowedOrigins', allowedOrigins, 'https://example.com');
    this.#isLocalOnly = !authenticate;
    this.#hosts = allowedHosts && new Set(hosts.map(({ hostname }) => hostname));
    this.#origins = new Set(origins.map(originOf));
  }

  /** Gives the host that the request names, unless that or its sender is refused. */
  admitHost(incoming: Incoming): URL {
    if (this.#isLocalOnly && !sendersOf(incoming).every(isLoopback))
      throw new Refusal(403, 'Without authenticate, only this machine is served');
    const host = parse(`http://${incoming.host ?? ''}`);
    // A website whose name points at 127.0.0.1 passes every other check.
    const passesUnlisted = this.#isLocalOnly ? host && isLocal(host) : !this.#hosts;
    if (host && (passesUnlisted || this.#hosts?.has(host.hostname))) return host;
    throw new Refusal(403, 'This Host is not allowed: add it to allowedHosts');
  }

  /** Gives the CORS headers for the request's website, unless that is refused. */
  admitOrigin(incoming: Incoming, host: URL): Record<string, string> {
    const header = incoming.header('origin');
    // A browser always sends its origin, so a request with none is no website.
    if (header === undefined) return {};
    const origin = parse(header);
    if (origin && this.#origins.has(originOf(origin)))
      return {
        'access-control-allow-origin': header,
        'access-control-expose-headers': 'Mcp-Session-Id, MCP-Protocol-Version, WWW-Authenticate',
        vary: 'Origin',
      };
    if (origin && (origin.host === host.host || (isLocal(origin) && isLocal(host)))) return {};
    throw new Refusal(403, 'This Origin is not allowed: add it to allowedOrigins');
  }
}

export function assertMethod({ method }: Incoming): void {
  if (!METHODS.split(', ').includes(method))
    throw new Refusal(405, 'Method not allowed', { headers: { allow: METHODS } });
}

/** The answer to a browser's `OPTIONS`. It counts only beside `access-control-allow-origin`. */
export const preflight = ({ header }: Incoming): Answer => ({
  status: 204,
  headers: {
    'access-control-allow-methods': METHODS,
    'access-control-allow-headers': header('access-control-request-headers') ?? '',
    'access-control-max-age': '600',
  },
});
