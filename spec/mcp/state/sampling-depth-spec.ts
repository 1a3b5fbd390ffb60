import { catchError, defer, map, mergeMap, NEVER, of, timer } from 'rxjs';
import { SamplingDepth } from '../../../lib/mcp/state/sampling-depth.js';
import { marbles } from '../../support/apps.js';

/** Each letter is a call that samples once: capitals are Bob's, and the rest Ann's. */
function expectSampling(era, calls, reply$, expected, values?) {
  marbles(({ cold, expectObservable }) => {
    const depth = new SamplingDepth();
    const outcomes$ = cold(calls).pipe(
      mergeMap((call: string) =>
        defer(() => reply$).pipe(
          depth.begin(call < 'a' ? 'bob' : 'ann', era === 2026),
          map(() => call),
          catchError(({ code, data }) => of({ code, ...data })),
        ),
      ),
    );
    expectObservable(outcomes$).toBe(expected, values);
  });
}

describe('the depth of sampling', () => {
  it('does not grow with calls that overlap two at a time', () => {
    expectSampling(2025, 'a-b-c-d-e-f', timer(3), '---a-b-c-d-e-f');
  });

  it('makes a fourth wait for an open request to end', () => {
    expectSampling(2025, 'abcd', timer(10), '10ms abc 7ms d');
  });

  it('refuses a fourth after 5 s', () => {
    expectSampling(2025, 'abcd', NEVER, '5003ms x', { x: { code: -32008, depth: 4, max: 3 } });
  });

  it('is counted for each principal', () => {
    expectSampling(2025, 'abcD', timer(9000), '9s abcD');
  });

  it('serves a 2026 client after the wait, since its cancels cannot be heard', () => {
    expectSampling(2026, 'abcd', timer(9000), '9s abc 5s d');
  });

  it('refuses a 2026 client once ten are open', () => {
    const calls = [...'abcdefghijk'].join(' 5999ms ');
    expectSampling(2026, calls, NEVER, '65s x', { x: { code: -32008, depth: 11, max: 10 } });
  });
});
