import { merge, takeUntil } from 'rxjs';
import { demultiplex } from '../../lib/rpc/demultiplex.js';
import { marbles } from '../support/apps.js';

describe('demultiplex', () => {
  /** A capital opens the group of its letter, and a small letter is a later item of that group. */
  const byLetter = (open, limit = Infinity) =>
    demultiplex({
      keyOf: (item: string) => item.toLowerCase(),
      opens: (item): item is string => item < 'a',
      refusal: (_, reason) => reason[0],
      limit,
      open,
      project: (event, first) => (event === 'x' ? first : event),
    });

  it('feeds each group its own later items, and merges what the groups emit', () => {
    marbles(({ cold, hot, expectObservable }) => {
      const source$ = hot('aAB-b-az');
      const open = (_, later$) => merge(later$, cold('------x'));
      expectObservable(source$.pipe(byLetter(open))).toBe('----b-aAB');
    });
  });

  it('ends every group with its source', () => {
    marbles(({ cold, hot, expectObservable, expectSubscriptions }) => {
      const group$ = cold('-');
      expectObservable(hot('AB-|').pipe(byLetter(() => group$))).toBe('---|');
      expectSubscriptions(group$.subscriptions).toBe(['^--!', '-^-!']);
    });
  });

  it('refuses a key that is taken, or a group past the limit, until a group completes', () => {
    marbles(({ cold, hot, expectObservable }) => {
      const open = (_, later$) => cold('x').pipe(takeUntil(later$));
      expectObservable(hot('AABaB').pipe(byLetter(open, 1))).toBe('Atl-B');
    });
  });
});
