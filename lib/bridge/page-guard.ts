import type { IncomingMessage } from 'node:http';
import { isLocalUrl, originOf, parseUrl, parseUrls, whyNotLocal } from '../util/local-access.js';

/**
 * Makes the check that keeps other websites and other machines out. The check gives its reason to
 * refuse, if any.
 */
export function pageGuard(
  allowedOrigins: readonly string[],
): (request: IncomingMessage) => string | undefined {
  const allowed = parseUrls('allowedOrigins', allowedOrigins, 'https://app.test:4200');

  return ({ socket, headers, httpVersion }) => {
    const header = (name: string): string | undefined => headers[name]?.toString();
    if (whyNotLocal({ peer: socket.remoteAddress ?? '', httpVersion, header }))
      return 'Only this machine may use the bridge';

    // A name that an attacker has pointed at 127.0.0.1 passes every other check.
    const host = parseUrl(`http://${headers.host}`);
    if (!isLocalUrl(host) && !allowed.some(({ hostname }) => hostname === host?.hostname))
      return 'This Host is not allowed: add its origin to allowedOrigins';

    // A browser always sends its origin, so a request with none is no website.
    if (headers.origin === undefined) return undefined;
    const origin = parseUrl(headers.origin);
    const isListed = origin && allowed.map(originOf).includes(originOf(origin));
    return isLocalUrl(origin) || isListed
      ? undefined
      : 'This Origin is not allowed: add it to allowedOrigins';
  };
}
