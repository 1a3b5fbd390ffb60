import { expect } from 'chai';
import { switchMap } from 'rxjs';
import { transportClosed } from '../../lib/protocol/errors.js';
import { fromHost } from '../../lib/tesseron/from-host.js';
import { pendingRequests } from '../../lib/rpc/pending-requests.js';
import { OnceSubject } from '../../lib/util/once-subject.js';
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
        const { request$, settle } = pendingRequests(
          (frame) => sent.push(frame),
          transportClosed$,
          fromHost.results,
        );
        hot('---x').subscribe(() => transportClosed$.next(closed));
        hot(answered).subscribe(() => settle({ kind: 'response', id: 1, result: { value: 7 } }));
        const answer$ = hot(asked).pipe(switchMap(() => request$('resources/read', { name: 'n' })));
        expectObservable(answer$).toBe(expected, { v: { value: 7 } }, closed);
      });
      expect(sent).to.have.length(frames);
    });
  }
});
