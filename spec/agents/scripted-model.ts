import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Subject } from 'rxjs';

/**
 * A model's API on loopback. Each request that `isTurn` accepts waits in `turns$` until the test
 * replies to it, with a list of server-sent events.
 */
export async function scriptedModel(isTurn) {
  const turns$ = new Subject<{ request: any; reply(events: string[]): void }>();
  const server = createServer(async (incoming, response) => {
    const body = await text(incoming);
    const request = incoming.method === 'POST' && body.startsWith('{') ? JSON.parse(body) : {};
    if (!isTurn(new URL(incoming.url, 'http://model').pathname, request))
      return response.writeHead(404).end();
    turns$.next({
      request,
      reply: (events) =>
        response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.join('')),
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as any).port}`,
    turns$,
    close: () => server.close().closeAllConnections(),
  };
}

export const dataEvent = (data) => `data: ${JSON.stringify(data)}\n\n`;
export const namedEvent = (data) => `event: ${data.type}\n${dataEvent(data)}`;
