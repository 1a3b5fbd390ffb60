import { Logger } from '@nestjs/common';
import { firstValueFrom, share, using } from 'rxjs';
import type { AppHandle } from '../core/app/app-handle.js';
import { internalsOf, type App } from '../core/app/app.js';
import type { Caller } from '../core/call/caller.js';
import type { ListenOptions, ListenState } from '../node/host/host-endpoint.js';
import { hostApp$ } from '../node/host/listen.js';
import { ErrorCode, TesseronError } from '../protocol/errors.js';
import { firstOf, OnceSubject } from '../util/operators/once-subject.js';
import type { Shutdown } from '../util/operators/shutdown.js';

const logger = new Logger('Tesseron');

function announce(state: ListenState): void {
  if (state.status === 'unclaimed') logger.log(`Give your agent the claim code ${state.claimCode}`);
  if (state.status === 'claimed') logger.log(`${JSON.stringify(state.agent.name)} is connected`);
}

/** The same handle, whose calls a shutdown waits for. It takes no new ones while that drains. */
const draining =
  (shutdown: Shutdown) =>
  (handle: AppHandle): AppHandle => ({
    ...handle,
    call$(request, caller) {
      if (!shutdown.draining$.ended) {
        const closed$ = firstOf(shutdown.closed$, caller.closed$!);
        const closingCaller = Object.assign(Object.create(caller) as Caller, { closed$ });
        return using(
          () => shutdown.hold(),
          () => handle.call$(request, closingCaller),
        );
      }
      const closed$ = new OnceSubject<unknown>();
      closed$.next(
        new TesseronError(ErrorCode.TransportClosed, 'The application is shutting down'),
      );
      return handle.call$(request, { ...caller, closed$ });
    },
  });

/** Hosts the app for the gateways on this machine, until the shutdown. It rejects if it cannot listen. */
export async function hostForGateways(
  app: App,
  options: ListenOptions,
  maskErrors: boolean,
  shutdown: Shutdown,
): Promise<void> {
  const states$ = hostApp$(app, options, { maskErrors, adapt: draining(shutdown) }).pipe(share());
  const started = firstValueFrom(states$);
  shutdown.add(states$.subscribe({ next: announce, error: internalsOf(app).onError }));
  await started;
}
