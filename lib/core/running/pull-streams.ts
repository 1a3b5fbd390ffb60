import { noop, Observable } from 'rxjs';
import { handlerError } from '../../protocol/errors.js';
import { utf8TextOf } from '../../util/bytes.js';

/** As much of a `ReadableStream` as is read here, so that no DOM types are needed. */
export interface Readable<T> {
  getReader(): {
    read(): Promise<{ done: false; value: T } | { done: true; value?: unknown }>;
    cancel(): Promise<void>;
  };
}

/** A stream that gives its values when asked. */
export type PullStream<T> = AsyncIterable<T> | Readable<T>;

/** An async iterable with data of its own, such as an SDK's page of results, is just a value. */
export function isPullStream(value: unknown): value is PullStream<unknown> {
  if (typeof value !== 'object' || value === null) return false;
  if (typeof (value as Partial<Readable<unknown>>).getReader === 'function') return true;
  if (!(Symbol.asyncIterator in value) || 'toJSON' in value) return false;
  return 'next' in value || 'pipe' in value || Object.keys(value).length === 0;
}

/** As much as the largest result that an agent can be sent. */
const MOST_JOINED_MIB = 8;

const isNodeStream = (
  stream: object,
): stream is { destroy(): void; on(event: string, listener: () => void): void } =>
  'pipe' in stream && 'destroy' in stream;

function open<T>(stream: PullStream<T>): {
  pull: () => Promise<IteratorResult<T> | { done: true }>;
  stop: () => Promise<unknown> | undefined;
} {
  if ('getReader' in stream) {
    const reader = stream.getReader();
    return { pull: () => reader.read(), stop: () => reader.cancel() };
  }
  const iterator = stream[Symbol.asyncIterator]();
  // The `return` of a Node stream's iterator would wait for a chunk that may never come.
  const stop = (): Promise<unknown> | undefined =>
    isNodeStream(stream) ? Promise.resolve(stream.destroy()) : iterator.return?.();
  return { pull: () => iterator.next(), stop };
}

/** Lets go of a stream that nobody will read. An error of a Node stream's would end the process. */
export function discardStream(stream: PullStream<unknown>, { onError }: PullSettings): void {
  if (isNodeStream(stream)) stream.on('error', noop);
  open(stream).stop()?.catch(onError);
}

/** The chunks of a text or of bytes, which are parts of one value and not values of their own. */
class Chunks {
  readonly #chunks: (string | Uint8Array)[] = [];
  #length = 0;

  /** Says whether the value was such a chunk. */
  keep(value: unknown): boolean {
    if (typeof value !== 'string' && !ArrayBuffer.isView(value)) return false;
    const chunk = value as string | Uint8Array;
    this.#length += chunk.length;
    if (this.#length > MOST_JOINED_MIB * 2 ** 20)
      throw handlerError(`The stream is too long: a result may take ${MOST_JOINED_MIB} MiB`);
    this.#chunks.push(chunk);
    return true;
  }

  /** The whole, if there was a chunk. It stays bytes unless it is UTF-8. */
  async joined(): Promise<string | Uint8Array | undefined> {
    const chunks = this.#chunks;
    if (chunks.length === 0) return undefined;
    if (chunks.every((chunk) => typeof chunk === 'string')) return chunks.join('');
    const bytes = new Uint8Array(await new Blob(chunks as BlobPart[]).arrayBuffer());
    return utf8TextOf(bytes) ?? bytes;
  }
}

/**
 * A generator's values, or the joined text of a `ReadableStream` or a Node stream. Unlike RxJS's
 * `from`, it tells the stream to stop as soon as it is unsubscribed.
 */
export function fromPullStream<T>(
  stream: PullStream<T>,
  { onError, onPromise }: PullSettings,
): Observable<T> {
  return new Observable((subscriber) => {
    const { pull, stop } = open(stream);
    const chunks = 'getReader' in stream || 'pipe' in stream ? new Chunks() : undefined;
    let isExhausted = false;
    let isEmpty = true;
    async function drain(): Promise<void> {
      while (!subscriber.closed) {
        const step = await pull().catch((error: unknown) => {
          isExhausted = true;
          throw error;
        });
        if (step.done) break;
        isEmpty = false;
        if (!chunks?.keep(step.value)) subscriber.next(step.value);
      }
      isExhausted = true;
      const whole = isEmpty && chunks ? '' : await chunks?.joined();
      if (whole !== undefined) subscriber.next(whole as T);
    }
    const draining = drain();
    onPromise?.(draining);
    draining.then(
      () => subscriber.complete(),
      (error) => subscriber.error(error),
    );
    return () => {
      const stopping = isExhausted ? undefined : stop()?.catch(onError);
      if (stopping) onPromise?.(stopping);
    };
  });
}

interface PullSettings {
  readonly onError: (error: unknown) => void;
  readonly onPromise?: ((promise: PromiseLike<unknown>) => void) | undefined;
}
