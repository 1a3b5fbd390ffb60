/** What an HTTP request says, and what its connection shows, of where it comes from. */
export interface Arrival {
  /** The address of the other end of the connection. */
  readonly peer: string | undefined;
  readonly httpVersion: string | undefined;
  /** Takes a name in lower case. */
  readonly header: (name: string) => string | undefined;
}

const LOOPBACK = /^(localhost|(::ffff:)?127(\.(25[0-5]|2[0-4]\d|1?\d?\d)){3}|::1)$/;
/** IPv6's loopback addresses, in the form that a URL gives them. */
const LOOPBACK_IPV6 = /^\[::(1|ffff:7f[\da-f]{2}:[\da-f]{1,4})\]$/;
const PROXY_HEADERS = ['via', 'forwarded', 'x-forwarded-host', 'x-forwarded-proto'];

export function parseUrl(text: string): URL | undefined {
  try {
    return new URL(text);
  } catch {
    return undefined;
  }
}

export const originOf = ({ protocol, host }: URL): string => `${protocol}//${host.toLowerCase()}`;

/**
 * Takes an IP address, or the `hostname` of a URL. No other name counts: what it resolves to is
 * not ours to trust.
 */
export function isLoopback(host: string): boolean {
  if (LOOPBACK.test(host)) return true;
  const ipv6 = /^\[?([\da-f:.]+)\]?$/i.exec(host)?.[1];
  return !!ipv6 && LOOPBACK_IPV6.test(parseUrl(`http://[${ipv6}]`)?.hostname ?? '');
}

/** Browsers resolve every name under `.localhost` to loopback by themselves. */
export const isLocalUrl = (url: URL | undefined): boolean =>
  url !== undefined && (isLoopback(url.hostname) || url.hostname.endsWith('.localhost'));

/** The addresses that proxies say they pass the request on for. */
function forwardedFor({ header }: Arrival): string[] {
  const forwarded = header('forwarded')?.match(/(?<=\bfor="?)[^";,]+/gi) ?? [];
  return [...forwarded, ...(header('x-forwarded-for')?.split(',') ?? []), header('x-real-ip')]
    .filter((address) => address !== undefined)
    .map((address) => address.trim().replace(/^(\[.*\]|[\d.]+):\d+$/, '$1'));
}

/** Why a request may come from another machine, if it may. What it claims can only shut a door. */
export function whyNotLocal(arrival: Arrival): string | undefined {
  const { peer, httpVersion, header } = arrival;
  if (peer === undefined) return 'fetch cannot tell which machine a request comes from';
  const senders = forwardedFor(arrival);
  if (!isLoopback(peer) || !senders.every(isLoopback)) return 'this request comes from another';
  // With a bare `proxy_pass`, nginx speaks HTTP/1.0 and adds no header.
  const isProxied = httpVersion === '1.0' || PROXY_HEADERS.some((name) => header(name));
  return isProxied && senders.length === 0
    ? 'this request came through a proxy that names no sender'
    : undefined;
}

/** Reads an option that lists origins or, with a `scheme` to assume, hosts. */
export function parseUrls(
  option: string,
  list: readonly string[],
  example: string,
  scheme = '',
): URL[] {
  if (!Array.isArray(list))
    throw new TypeError(`${option}: it must be a list, such as ["${example}"]`);
  return list.map((entry: unknown) => {
    const text = typeof entry === 'string' ? entry.trim() : '';
    const url = parseUrl(text.includes('://') ? text : scheme + text);
    if (url?.host && !url.host.includes('*')) return url;
    throw new TypeError(`${option}: ${JSON.stringify(entry)} is not of the form "${example}"`);
  });
}
