import { expect } from 'chai';
import { switchMap } from 'rxjs';
import { transportClosed } from '../../lib/protocol/errors.js';
import { PendingRequests } from '../../lib/rpc/pending-requests.js';
import { OnceSubject } from '../../lib/util/operators/once-subject.js';
import { marbles } from '../support/apps.js';

describe('a pending request', () => {
  const closed = transportClosed();

  for (const [what, asked, answered, expected, frames] of [
    ['gives an answer that comes before the close', 'x', '--x', '--v', 1],
    ['fails when the transport closes first', 'x', '-----x', '---#', 1],
    ['fails at once, and is never sent, after the close', '----x', '-', '----#', 0],
  ] as const) {
    it(what, () => {
      const sent = [];
      marbles(({ hot, expectObservable }) => {
        const transportClosed$ = new OnceSubject<any>();
        const requests = new PendingRequests(transportClosed$);
        hot('---x').subscribe(() => transportClosed$.next(closed));
        hot(answered).subscribe(() => requests.settle(1, { value: 7 }));
        const answer$ = hot(asked).pipe(switchMap(() => requests.request$((id) => sent.push(id))));
        expectObservable(answer$).toBe(expected, { v: { value: 7 } }, closed);
      });
      expect(sent).to.have.length(frames);
    });
  }
});
