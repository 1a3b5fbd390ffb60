import type { IncomingMessage } from 'node:http';
import { ensure } from '../protocol/errors.js';
import { isLoopback } from '../util/loopback.js';

const parse = (url: string): URL | undefined => (URL.canParse(url) ? new URL(url) : undefined);

/** Browsers resolve every name under `.localhost` to loopback by themselves. */
const isLocal = (url: URL | undefined): boolean =>
  url !== undefined && (isLoopback(url.hostname) || url.hostname.endsWith('.localhost'));

/**
 * Makes the check that keeps other websites and other machines out. The check gives its reason to
 * refuse, if any.
 */
export function pageGuard(
  allowedOrigins: readonly string[],
): (request: IncomingMessage) => string | undefined {
  ensure(Array.isArray(allowedOrigins), 'allowedOrigins', 'it must be a list');
  const allowed = allowedOrigins.map((origin) => {
    const url = parse(String(origin).trim());
    ensure(
      url?.host,
      'allowedOrigins',
      `${JSON.stringify(origin)} is not an origin such as "https://app.test:4200"`,
    );
    return url;
  });
  return ({ socket, headers }) => {
    if (!isLoopback(socket.remoteAddress ?? '')) return 'Only this machine may use the bridge';
    // A name that an attacker has pointed at 127.0.0.1 passes every other check.
    const host = parse(`http://${headers.host}`);
    if (!isLocal(host) && !allowed.some(({ hostname }) => hostname === host?.hostname))
      return 'This Host is not allowed: add its origin to allowedOrigins';
    // A browser always sends its origin, so a request with none is no website.
    if (headers.origin === undefined) return undefined;
    const origin = parse(headers.origin);
    const isListed = allowed.some(
      ({ protocol, host }) => protocol === origin?.protocol && host === origin.host,
    );
    return isLocal(origin) || isListed
      ? undefined
      : 'This Origin is not allowed: add it to allowedOrigins';
  };
}
