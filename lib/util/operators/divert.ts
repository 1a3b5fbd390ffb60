import { filter, type OperatorFunction } from 'rxjs';

/** Hands the values that `isPicked` to `receive`, and passes on the rest. */
export function divert<T, Picked extends T>(
  isPicked: (value: T) => value is Picked,
  receive: (value: Picked) => unknown,
): OperatorFunction<T, Exclude<T, Picked>> {
  return filter((value): value is Exclude<T, Picked> => {
    if (!isPicked(value)) return true;
    receive(value);
    return false;
  });
}
