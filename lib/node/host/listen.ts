import { defer, type Observable } from 'rxjs';
import { internalsOf, type App } from '../../core/app/app.js';
import { ensure } from '../../protocol/errors.js';
import { resolveLimits } from '../../protocol/limits.js';
import type { CredentialStore } from '../../tesseron/host/handshake.js';
import { serve$, type ServeOptions } from '../../tesseron/host/serve.js';
import { contained } from '../../util/operators/contain.js';
import { reportUnknownOptions } from '../../util/unknown-options.js';
import { hostEndpoint$, type ListenOptions, type ListenState } from './host-endpoint.js';

const OPTIONS = [
  'transport',
  'claim',
  'port',
  'mint',
  'manifestDir',
  'limits',
  'principal',
] as const;

/**
 * Hosts an app for the gateways on this machine. It is cold: subscribing starts the host, and
 * unsubscribing stops it and removes its manifest and socket. It errors only on an option's wrong
 * value, or if it cannot listen or write its manifest.
 *
 * ```ts
 * listen(app).subscribe((state) => {
 *   if (state.status === 'unclaimed') console.log(`Claim code: ${state.claimCode}`);
 * });
 * ```
 */
export function listen(app: App, options: ListenOptions = {}): Observable<ListenState> {
  return hostApp$(app, options, { maskErrors: false });
}

/** `listen`, for a framework that has rules of its own about showing errors and about stopping. */
export function hostApp$(
  app: App,
  options: ListenOptions,
  { maskErrors, adapt }: Pick<ServeOptions, 'maskErrors' | 'adapt'>,
): Observable<ListenState> {
  const { onError } = internalsOf(app);
  const states$ = defer(() => {
    reportUnknownOptions('listen()', options, OPTIONS, onError);
    const { transport = 'ws', claim = 'host', principal } = options;
    ensure(['ws', 'uds'].includes(transport), 'listen()', "transport must be 'ws' or 'uds'");
    ensure(['host', 'gateway'].includes(claim), 'listen()', "claim must be 'host' or 'gateway'");
    const limits = resolveLimits(options.limits);
    // A host that mints never resumes: every connection binds again, with a new code.
    const store: CredentialStore | undefined = claim === 'gateway' ? {} : undefined;
    const serving = { limits, store, principal, maskErrors, adapt };
    return hostEndpoint$(
      { app, limits, onError, serve$: (link) => serve$(app, link, serving) },
      options,
    );
  });
  return contained(states$, onError);
}
