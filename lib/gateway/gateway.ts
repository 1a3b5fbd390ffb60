import { finalize, Subscription, defer, type Observable } from 'rxjs';
import { serveOnStdio$ } from '../mcp/stdio/stdio-server.js';
import { VERSION } from '../node/version.js';
import type { AgentProfile } from '../protocol/shapes.js';
import { ClaimedApps } from './claimed-apps.js';
import { guidanceFor } from './guidance.js';
import { metaTools } from './meta-tools.js';
import type { Pairing } from './pairing.js';
import type { GatewaySettings } from './settings.js';

/** The MCP server on stdio, over the apps that its agent has claimed. Completes when stdin ends. */
export function serveGateway$(settings: GatewaySettings): Observable<never> {
  return defer(() => {
    const { surface, resultChars, warn } = settings;
    const { instructions, unknownTool } = guidanceFor(surface);
    const apps = new ClaimedApps();
    const lifetime = new Subscription();
    let client: AgentProfile;
    let started: Promise<Pairing> | undefined;

    // Not before an agent really uses the gateway: a modern client first starts one only to probe
    // it, and every client waits for the answer to `initialize`.
    const pairing = (): Promise<Pairing> =>
      (started ??= import('./pairing.js').then(({ Pairing }) => {
        const pairing = new Pairing(apps, settings, () => client);
        lifetime.add(pairing);
        return pairing;
      }));

    return serveOnStdio$(apps, {
      info: { name: 'tesseron-rx', version: VERSION },
      instructions,
      unknownTool,
      prefixesTools: true,
      hidesActions: surface === 'meta',
      builtInTools: metaTools(surface, apps, pairing),
      resultChars,
      warn,
      async onUse(profile) {
        client = profile;
        await (await pairing()).settled();
      },
    }).pipe(finalize(() => lifetime.unsubscribe()));
  });
}
