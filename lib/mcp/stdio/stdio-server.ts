import { stdin, stdout } from 'node:process';
import type { Readable, Writable } from 'node:stream';
import type { Server } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { map, noop, Observable } from 'rxjs';
import { DEFAULT_LIMITS } from '../../protocol/limits.js';
import { ofEachApp$ } from '../changes.js';
import { clientOf, toMcpLog } from '../client.js';
import { pinger } from './pinger.js';
import { legacyServer, mcpServer } from '../server.js';
import { Service } from '../service.js';
import type { ServedApps, ServerSettings } from '../settings.js';
import { serveListens } from './modern-listens.js';
import { StdioTransport } from './stdio-transport.js';
import { ANYONE, type Visitor } from '../visitor.js';

/** Serves MCP on stdio, in whichever era the client opens. Completes when stdin ends. */
export function serveOnStdio$(
  apps: ServedApps,
  settings: ServerSettings,
  streams?: { input: Readable; output: Writable },
): Observable<never> {
  return new Observable((subscriber) => {
    const service = new Service(settings);
    const visitor = { apps, owner: ANYONE };
    const transport = new StdioTransport(
      streams?.input ?? stdin,
      streams?.output ?? stdout,
      settings.warn,
    );
    const connection = serveStdio(
      ({ era }) =>
        era === 'modern'
          ? mcpServer(service, era, { visitorOf: () => visitor })
          : legacyStdioServer(service, visitor),
      { transport, onerror: settings.warn, maxSubscriptions: DEFAULT_LIMITS.subscriptions },
    );
    // The service ends first, so that its calls end as closed and not as cancelled.
    subscriber.add(service);
    subscriber.add(serveListens(transport, apps, settings.warn));
    subscriber.add(transport.ended$.subscribe(() => subscriber.complete()));
    return () => void connection.close().catch(noop);
  });
}

function legacyStdioServer(service: Service, visitor: Visitor): Server {
  const { server, notices } = legacyServer(service, visitor.apps, {
    visitorOf: () => visitor,
    reportsHandled: () => ping(),
  });
  const ping = pinger(server);
  const logs$ = ofEachApp$(visitor.apps, ({ info, logs$ }) =>
    logs$.pipe(map((entry) => ({ ...toMcpLog(entry), logger: info.id }))),
  );
  notices.add(logs$.subscribe((log) => void server.sendLoggingMessage(log).catch(noop)));
  server.oninitialized = () => {
    // The 1.x client ignores the cancellation of request 0, so no question may get that id.
    server.ping().catch(noop);
    void service.settings.onUse?.(clientOf(server));
  };
  return server;
}
