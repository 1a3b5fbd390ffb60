import type { Readable } from 'node:stream';
import { readRequestBody } from '@modelcontextprotocol/server';
import { fromEvent } from 'rxjs';
import type { Endpoint } from './endpoint.js';
import { Exchange } from './exchange.js';
import { bodyTooLarge, Refusal } from './refusal.js';

async function readBody(request: Request, maxBytes: number): Promise<string> {
  const body = await readRequestBody(request, maxBytes).catch(() => {
    throw new Refusal(400, 'The body broke off, or was read already');
  });
  if (body.tooLarge) throw bodyTooLarge(maxBytes);
  return body.text;
}

/** Node 20's `Readable.toWeb` may throw from an event after a cancel, which ends the process. */
function toWeb(stream: Readable): ReadableStream<Uint8Array> {
  const chunks = stream[Symbol.asyncIterator]() as AsyncIterator<Uint8Array, undefined>;
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => void stream.destroy(),
  });
}

export async function answerFetch(endpoint: Endpoint, request: Request): Promise<Response> {
  const { host, pathname } = new URL(request.url);
  const exchange = new Exchange({
    method: request.method,
    path: pathname,
    host: request.headers.get('host') ?? host,
    header: (name) => request.headers.get(name) ?? undefined,
    readBody: (maxBytes) => readBody(request, maxBytes),
    toRequest: () => request,
  });
  exchange.add(exchange.delivery);
  exchange.add(fromEvent(request.signal, 'abort').subscribe(() => exchange.drop()));
  if (request.signal.aborted) exchange.drop();
  const { status, headers, body } = await endpoint.answer(exchange);
  return new Response(typeof body === 'object' ? toWeb(body) : body || null, { status, headers });
}
