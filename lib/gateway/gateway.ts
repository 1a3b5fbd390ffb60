import { defer, Subscription, type Observable } from 'rxjs';
import { STREAM_LIMITS } from '../mcp/limits.js';
import { onStdio$ } from '../mcp/node/stdio.js';
import { Server } from '../mcp/server.js';
import { streamSession } from '../mcp/session.js';
import type { ServerSettings } from '../mcp/settings.js';
import { VERSION } from '../node/version.js';
import { withLimits } from '../protocol/limits.js';
import type { AgentProfile } from '../protocol/shapes.js';
import type { Shutdown } from '../util/operators/shutdown.js';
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

    // The search for apps starts at the first real use. A 2026 client first starts a gateway only
    // to probe it, and every client waits for the answer to `initialize`.
    const pairing = (): Promise<Pairing> =>
      (started ??= import('./pairing.js').then(({ Pairing }) => {
        const pairing = new Pairing(apps, settings, () => client);
        lifetime.add(pairing);
        return pairing;
      }));

    const server: ServerSettings = {
      info: { name: 'tesseron-rx', version: VERSION },
      instructions,
      appsFor: () => apps,
      limits: withLimits(STREAM_LIMITS, { resultChars }),
      warn,
      gateway: {
        unknownTool,
        hidesActions: surface === 'meta',
        builtInTools: metaTools(surface, apps, pairing),
        async onUse(profile) {
          client = profile;
          await (await pairing()).settled();
        },
      },
    };
    function start(shutdown: Shutdown): Server {
      // The connections close first, so each host ends all its calls at once, and none gets a turn.
      shutdown.closed$.subscribe(() => lifetime.unsubscribe());
      return new Server(server, shutdown);
    }
    return onStdio$((handled$) => streamSession(start, { handled$ }), warn);
  });
}
