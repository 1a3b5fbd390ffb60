import { BlockList, isIP } from 'node:net';

const loopback = new BlockList();
loopback.addSubnet('127.0.0.0', 8);
loopback.addAddress('::1', 'ipv6');

/**
 * Takes an IP address, or the `hostname` of a URL. No other name counts: what it resolves to is not
 * ours to trust.
 */
export function isLoopback(host: string): boolean {
  const address = host.replace(/^\[(.*)\]$/, '$1');
  const family = isIP(address);
  return family === 0
    ? host === 'localhost'
    : loopback.check(address, family === 4 ? 'ipv4' : 'ipv6');
}
