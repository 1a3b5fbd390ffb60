import { Observable, Subject, type NextObserver } from 'rxjs';
import { overLimit } from '../../protocol/limits.js';
import type { Welcome } from '../../protocol/shapes.js';
import type { Call } from '../../rpc/classify.js';
import type { Peer } from '../peer.js';

/**
 * Opens the connection and holds back its calls until the welcome, then hands them all to `serve`.
 * It completes when the transport closes. A failed handshake closes it, and nothing that waited is run.
 */
export function holdUntilWelcome<T>(
  peer: Peer,
  welcome$: Observable<Welcome>,
  serve: (calls$: Observable<Call>, welcome: Welcome) => Observable<T>,
): Observable<T> {
  return new Observable((subscriber) => {
    const held: Call[] = [];
    let receiver: NextObserver<Call> = {
      next(call) {
        if (held.length < peer.limits.heldFrames) held.push(call);
        else peer.refuse(call.id, overLimit(peer.limits, 'heldFrames'));
      },
    };
    const close = (error?: unknown): void => {
      if (!peer.transportClosed$.ended) peer.onError(error);
      subscriber.complete();
    };
    const release = (welcome: Welcome): void => {
      const calls$ = new Subject<Call>();
      subscriber.add(
        serve(calls$, welcome).subscribe({ next: (value) => subscriber.next(value), error: close }),
      );
      receiver = calls$;
      for (const call of held.splice(0)) calls$.next(call);
    };
    // The hello leaves before any frame is read, and after this end listens for its answer.
    peer.atomically(() => {
      subscriber.add(
        peer.calls$.subscribe({ next: (call) => receiver.next(call), complete: close }),
      );
      subscriber.add(welcome$.subscribe({ next: release, error: close }));
    });
  });
}
