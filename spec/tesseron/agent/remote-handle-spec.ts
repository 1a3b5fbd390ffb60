import { expect } from 'chai';
import { map, NEVER, noop, of, Subject, switchMap, tap, throwError } from 'rxjs';
import { session } from 'tesseron-rx';
import { claimHost$ } from '../../../lib/tesseron/agent/claim-host.js';
import { localHandle } from '../../../lib/core/app/app.js';
import { fromHost } from '../../../lib/tesseron/from-host.js';
import { DEFAULT_LIMITS } from '../../../lib/protocol/limits.js';
import { ALL_CAPABILITIES as capabilities } from '../../../lib/protocol/shapes.js';
import { createPeer } from '../../../lib/tesseron/peer.js';
import { appWith, marbles } from '../../support/apps.js';

const agent = { id: 'a', name: 'A' };

function remoteHandle(app) {
  const [toHost$, toAgent$] = [new Subject(), new Subject()];
  const link = { inbound$: toAgent$, send: (frame) => toHost$.next(frame) };
  let handle;
  claimHost$(createPeer(link, fromHost, DEFAULT_LIMITS, noop), agent, capabilities).subscribe(
    (claimed) => (handle = claimed),
  );
  toHost$.pipe(session(app)).subscribe(toAgent$);
  return handle;
}

function eventsOf(makeHandle, handler) {
  const events = [];
  marbles(({ cold }) => {
    const caller = { agent, capabilities, sample$: () => cold('--a') };
    const request = { name: 'run', invocationId: '1', cancel$: cold('-----x') };
    makeHandle(appWith(handler))
      .call$(request, caller)
      .pipe(map(({ thrown, error, ...event }) => ({ ...event, code: error?.code })))
      .subscribe((event) => events.push(event));
  });
  return events;
}

describe('a remote handle gives the same events as a local one', () => {
  for (const [what, handler, count] of [
    ['an answer', () => of(1), 2],
    ['a failure', () => throwError(() => new Error('No')), 2],
    ['a cancel', () => NEVER, 2],
    [
      'reports and a question',
      (_, ctx) =>
        of(50, 20).pipe(
          ctx.trackProgress((percent) => ({ percent })),
          tap(() => ctx.log('hi')),
          switchMap((percent) => (percent === 20 ? ctx.sample$('?') : NEVER)),
        ),
      8,
    ],
  ] as any) {
    it(`for ${what}`, () => {
      expect(eventsOf(remoteHandle, handler))
        .to.have.length(count)
        .and.deep.equal(eventsOf(localHandle, handler));
    });
  }
});
