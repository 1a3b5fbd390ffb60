import { noop, Observable } from 'rxjs';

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

function open<T>(stream: PullStream<T>): {
  pull: () => Promise<IteratorResult<T> | { done: true }>;
  stop: () => Promise<unknown> | undefined;
} {
  if ('getReader' in stream) {
    const reader = stream.getReader();
    return { pull: () => reader.read(), stop: () => reader.cancel() };
  }
  const iterator = stream[Symbol.asyncIterator]();
  return { pull: () => iterator.next(), stop: () => iterator.return?.() };
}

/** Unlike RxJS's `from`, it tells the stream to stop as soon as it is unsubscribed. */
export function fromPullStream<T>(
  stream: PullStream<T>,
  onError: (error: unknown) => void,
): Observable<T> {
  return new Observable((subscriber) => {
    const { pull, stop } = open(stream);
    let release = (): unknown => stop()?.catch(onError);
    async function drain(): Promise<void> {
      try {
        while (!subscriber.closed) {
          const step = await pull();
          if (step.done) break;
          subscriber.next(step.value);
        }
      } finally {
        release = noop;
      }
    }
    drain().then(
      () => subscriber.complete(),
      (error) => subscriber.error(error),
    );
    return () => void release();
  });
}
