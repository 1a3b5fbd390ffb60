import { Observable, type BehaviorSubject, type MonoTypeOperatorFunction } from 'rxjs';

/** Keeps values back, in order, while `isHolding$` is true. The source's end drops those kept. */
export function holdWhile<T>(isHolding$: BehaviorSubject<boolean>): MonoTypeOperatorFunction<T> {
  return (source$) =>
    new Observable((subscriber) => {
      const held: T[] = [];
      const release = (): void => {
        while (held.length > 0 && !isHolding$.value) subscriber.next(held.shift()!);
      };
      subscriber.add(isHolding$.subscribe(release));
      return source$.subscribe({
        next(value) {
          held.push(value);
          release();
        },
        error: (error: unknown) => subscriber.error(error),
        complete: () => subscriber.complete(),
      });
    });
}
