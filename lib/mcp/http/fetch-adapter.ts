import { fromEvent, noop, Subject, Subscription } from 'rxjs';
import { transportClosed } from '../../protocol/errors.js';
import type { Outlet } from '../../rpc/outlet.js';
import { utf8BytesOf } from '../../util/bytes.js';
import { refusal } from '../errors.js';
import type { HttpEndpoint } from './endpoint.js';
import { bodyTooLarge, type BodyStream } from './exchange.js';

const WINDOW_BYTES = 128 * 1024;

async function readBody({ body, bodyUsed }: Request, maxBytes: number): Promise<Uint8Array> {
  if (bodyUsed) throw refusal(400, 'The body was read already');
  const reader = body?.getReader();
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  for (let bytes = 0; bytes <= maxBytes; bytes += chunks.at(-1)!.length) {
    const step = await reader
      ?.read()
      .catch(() => Promise.reject(refusal(400, 'The body broke off')));
    if (!step || step.done) return new Uint8Array(await new Blob(chunks).arrayBuffer());
    chunks.push(step.value);
  }
  reader?.cancel().catch(noop);
  throw bodyTooLarge(maxBytes);
}

/** A response's body. Its `lifetime` ends when it has been read to its end, or cancelled. */
function openBody(
  lifetime: Subscription,
): BodyStream & { readonly readable: ReadableStream<Uint8Array> } {
  const read$ = new Subject<void>();
  let queue!: ReadableStreamDefaultController<Uint8Array>;
  let isOpen = true;
  function close(tellReader: () => void): void {
    if (isOpen) {
      isOpen = false;
      tellReader();
    }
    lifetime.unsubscribe();
  }
  const readable = new ReadableStream<Uint8Array>(
    {
      start: (controller) => (queue = controller),
      pull: () => read$.next(),
      cancel: () => close(noop),
    },
    { highWaterMark: WINDOW_BYTES, size: (chunk) => chunk.length },
  );
  const abort = (): void => close(() => queue.error(transportClosed()));
  lifetime.add(() => close(() => queue.close()));
  const outlet: Outlet = {
    write: (text) => isOpen && queue.enqueue(utf8BytesOf(text)),
    hasRoom: () => (queue.desiredSize ?? 0) > 0,
    unsentBytes: () => WINDOW_BYTES - (queue.desiredSize ?? WINDOW_BYTES),
    byteLength: (text) => text.length,
    read$,
  };
  return { readable, outlet, abort, end: () => lifetime.unsubscribe() };
}

export function answerFetch(endpoint: HttpEndpoint, request: Request): Promise<Response> {
  return new Promise((resolve) => {
    const { host, pathname } = new URL(request.url);
    const lifetime = new Subscription();
    // Nobody reads this response, which is for a client that left before its answer.
    lifetime.add(() => resolve(new Response(null, { status: 499 })));
    lifetime.add(fromEvent(request.signal, 'abort').subscribe(() => lifetime.unsubscribe()));
    if (request.signal.aborted) return lifetime.unsubscribe();
    void endpoint.serve({
      method: request.method,
      path: pathname,
      host: request.headers.get('host') ?? host,
      peer: undefined,
      httpVersion: undefined,
      lifetime,
      header: (name) => request.headers.get(name) ?? undefined,
      readBody: (maxBytes) => readBody(request, maxBytes),
      toRequest: () => request,
      respond(status, headers, body) {
        resolve(new Response(body ?? null, { status, headers }));
        lifetime.unsubscribe();
      },
      stream(status, headers) {
        const body = openBody(lifetime);
        resolve(new Response(body.readable, { status, headers }));
        return body;
      },
    });
  });
}
