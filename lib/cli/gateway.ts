import { lastValueFrom } from 'rxjs';
import { serveGateway$ } from '../gateway/gateway.js';
import { readEnvironment } from '../gateway/settings.js';
import type { OnError } from '../protocol/errors.js';
import { messageOf } from '../protocol/message-of.js';
import { printable, tell, warn } from './terminal.js';

const MOST_REMEMBERED = 10_000;
const LONGEST_LINE = 500;

/** The folder is polled, so a bad manifest would be reported every two seconds. */
function warningOnce(): OnError {
  const said = new Set<string>();
  return (error) => {
    const message = messageOf(error).slice(0, LONGEST_LINE);
    if (said.has(message)) return;
    if (said.size >= MOST_REMEMBERED) said.clear();
    said.add(message);
    warn(message);
  };
}

export async function gateway(options: { trust?: string[]; record?: string }): Promise<void> {
  const { trust = [], record } = options;
  const gateway$ = serveGateway$({
    ...readEnvironment(process.env),
    trusted: trust,
    trace:
      record === undefined ? undefined : (await import('./record-to-file.js')).recordToFile(record),
    showCode: (appName, code) =>
      tell(`Claim code for ${printable(appName.slice(0, LONGEST_LINE))}: ${code}`),
    warn: warningOnce(),
  });
  await lastValueFrom(gateway$, { defaultValue: undefined });
  // A parked call or a dial under way would keep the process alive.
  process.exit();
}
