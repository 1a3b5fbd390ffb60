import { lastValueFrom } from 'rxjs';
import { readEnvironment } from '../gateway/settings.js';
import { serveGateway$ } from '../gateway/stdio.js';
import { defaultManifestDir } from '../node/manifest.js';
import { messageOf } from '../protocol/errors.js';
import { warn } from './terminal.js';

const MOST_REMEMBERED = 1000;

export async function gateway({ trust = [] }: { trust?: string[] }): Promise<void> {
  // The folder is polled, so a bad manifest would be reported every two seconds.
  const said = new Set<string>();
  const warnOnce = (error: unknown): void => {
    const message = messageOf(error).slice(0, 500);
    if (!said.has(message)) warn(message);
    if (said.size >= MOST_REMEMBERED) said.clear();
    said.add(message);
  };
  const settings = {
    ...readEnvironment(process.env),
    trusted: trust,
    manifestDir: defaultManifestDir(),
    warn: warnOnce,
  };
  await lastValueFrom(serveGateway$(settings), { defaultValue: undefined });
  // A parked call or a dial under way would keep the process alive.
  process.exit();
}
