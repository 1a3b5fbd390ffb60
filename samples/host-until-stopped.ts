import { fromEvent, merge, takeUntil } from 'rxjs';
import type { App } from 'tesseron-rx';
import { listen } from 'tesseron-rx/node';

/** The library installs no signal handlers. Unsubscribing on Ctrl-C is what removes the manifest. */
export function hostUntilStopped(app: App): void {
  const stopped$ = merge(fromEvent(process, 'SIGINT'), fromEvent(process, 'SIGTERM'));
  listen(app)
    .pipe(takeUntil(stopped$))
    .subscribe({
      next(state) {
        if (state.status === 'unclaimed')
          console.log(`${app.name} is running. Give your agent the claim code ${state.claimCode}`);
        if (state.status === 'claimed') console.log(`${state.agent.name} is connected.`);
      },
      error(error: unknown) {
        console.error(error);
        process.exitCode = 1;
      },
    });
}
