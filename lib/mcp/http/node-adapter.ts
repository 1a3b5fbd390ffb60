import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Endpoint } from './endpoint.js';
import { Exchange, type Answer, type Incoming } from './exchange.js';
import { bodyTooLarge, Refusal } from './refusal.js';

/** With what Express adds. */
type NodeRequest = IncomingMessage & { originalUrl?: string; body?: unknown };

function toRequest(req: NodeRequest, host: string | undefined, target: string): Request {
  const scheme = 'encrypted' in req.socket ? 'https' : 'http';
  const headers = Object.entries(req.headers)
    .filter(([name]) => !name.startsWith(':'))
    .map(([name, value]): [string, string] => [name, String(value)]);
  try {
    return new Request(`${scheme}://${host}${target}`, { method: req.method, headers });
  } catch {
    throw new Refusal(400, 'The method, Host or path is not valid');
  }
}

function toIncoming(req: NodeRequest, parsedBody: unknown): Incoming {
  const header = (name: string): string | undefined => req.headers[name]?.toString();
  const host = header('host') ?? header(':authority');
  const target = req.originalUrl ?? req.url ?? '/';
  // Mounted as it is, the handler gets Express's `next` in this place.
  const isParsed = parsedBody !== undefined && typeof parsedBody !== 'function';
  return {
    method: req.method ?? 'GET',
    path: target.replace(/\?.*/, ''),
    host,
    peer: req.socket.remoteAddress ?? '',
    header,
    readBody: (maxBytes) => (isParsed ? Promise.resolve(parsedBody) : readBody(req, maxBytes)),
    toRequest: () => toRequest(req, host, target),
  };
}

function readBody(req: NodeRequest, maxBytes: number): Promise<unknown> {
  return new Promise((resolve, reject) => {
    if (req.readableEnded && req.body !== undefined) return resolve(req.body);
    if (req.readableEnded || req.destroyed)
      throw new Refusal(400, 'The body was read already: pass it to node() as parsedBody');
    const chunks: Buffer[] = [];
    let bytes = 0;
    req.on('data', function keep(chunk: Buffer) {
      if ((bytes += chunk.length) <= maxBytes) return void chunks.push(chunk);
      // The rest flows on and is dropped, or its sender might never get to see the refusal.
      req.off('data', keep);
      reject(bodyTooLarge(maxBytes));
    });
    req.once('end', () => resolve(Buffer.concat(chunks.splice(0))));
    req.once('error', () => reject(new Refusal(400, 'The body broke off')));
  });
}

function write({ status, headers, body }: Answer, res: ServerResponse): void {
  if (res.headersSent) return void (typeof body === 'object' && body.destroy());
  res.statusCode = status;
  for (const [name, value] of Object.entries(headers)) res.setHeader(name, value);
  if (typeof body !== 'object') return void res.end(body ?? '');
  // A stream that closes before its end has given up on its reader.
  body.once('close', () => body.readableEnded || res.destroy()).pipe(res);
}

/** Resolves once the response has ended, or its client has gone. It never rejects. */
export async function answerNode(
  endpoint: Endpoint,
  req: IncomingMessage,
  res: ServerResponse,
  parsedBody?: unknown,
): Promise<void> {
  if (res.destroyed || req.socket.destroyed) return;
  const exchange = new Exchange(toIncoming(req, parsedBody));
  const closed = new Promise<void>((resolve) => exchange.delivery.add(resolve));
  res.once('close', () => {
    exchange.drop();
    exchange.delivery.unsubscribe();
  });
  write(await endpoint.answer(exchange), res);
  await closed;
}
