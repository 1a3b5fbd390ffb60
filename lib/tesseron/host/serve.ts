import {
  defer,
  identity,
  ignoreElements,
  merge,
  of,
  race,
  scan,
  startWith,
  Subject,
  take,
  tap,
  timer,
  type Observable,
} from 'rxjs';
import type { AppHandle } from '../../core/app/app-handle.js';
import { internalsOf, localHandle, type App, type HandleOptions } from '../../core/app/app.js';
import type { OnError } from '../../protocol/errors.js';
import { resultFrame, type Frame } from '../../protocol/frames.js';
import type { Limits } from '../../protocol/limits.js';
import { encodeFrame } from '../../rpc/json.js';
import { divert } from '../../util/operators/divert.js';
import { acceptCalls } from '../accept-calls.js';
import { fromGateway } from '../from-gateway.js';
import type { Params } from '../methods.js';
import { createPeer, type Link } from '../peer.js';
import { announceLists$, helloOf } from './announce-lists.js';
import {
  afterClaim,
  handshake$,
  profileOf,
  toHostState,
  type CredentialStore,
  type HostState,
} from './handshake.js';
import { holdUntilWelcome } from './hold-until-welcome.js';
import { resourceServer } from './resource-server.js';
import { serveInvocations } from './serve-invocations.js';
import { sessionCaller } from './session-caller.js';

export interface ServeOptions extends Pick<
  HandleOptions,
  'principal' | 'promiseError' | 'maskErrors' | 'dialogs'
> {
  readonly limits: Limits;
  readonly store?: CredentialStore;
  /** With no socket there is no limit on bytes, and each list change is announced at once. */
  readonly inMemory?: boolean;
  /** Changes how the app is served, for a framework or a test. */
  readonly adapt?: (app: AppHandle) => AppHandle;
}

/** Runs the host's end of one connection. Emits its states, and completes when it closes. */
export function serve$(app: App, link: Link, options: ServeOptions): Observable<HostState> {
  const { limits, adapt = identity } = options;
  const handle = localHandle(app, { ...options, nesting: limits.nesting });
  return serveHandle$(adapt(handle), link, options, internalsOf(app).onError);
}

export function serveHandle$(
  app: AppHandle,
  link: Link,
  { limits, store, inMemory }: ServeOptions,
  onError: OnError,
): Observable<HostState> {
  return defer(() => {
    const peer = createPeer(link, fromGateway, limits, onError);
    const hello = helloOf(app);

    // An answer ends a burst too, so the agent hears what a call registered before its result.
    const answering$ = new Subject<void>();
    const burstEnd$ = inMemory ? of(undefined) : race(answering$, timer(0)).pipe(take(1));
    function send(frame: Frame): void {
      if (answering$.observed && !('method' in frame)) answering$.next();
      peer.deliver(frame);
    }

    return holdUntilWelcome(peer, handshake$(peer, hello, store), (calls$, welcome) => {
      const profile = profileOf(welcome.agent, welcome.capabilities);
      const caller = {
        ...sessionCaller(peer, profile),
        assertDeliverable: inMemory
          ? undefined
          : (output: unknown) => void encodeFrame(resultFrame(0, output), limits),
      };
      const claims$ = new Subject<Params<'tesseron/claimed'>>();

      const frames$ = calls$.pipe(
        acceptCalls(peer, fromGateway),
        divert(
          (call) => call.method === 'tesseron/claimed',
          ({ params }) => claims$.next(params),
        ),
        divert(
          (call) => call.method !== 'actions/invoke' && call.method !== 'actions/cancel',
          resourceServer(app, peer, burstEnd$),
        ),
        serveInvocations(app, caller, peer),
      );
      const states$ = claims$.pipe(
        scan(afterClaim, profile),
        tap(({ agent, capabilities }) => Object.assign(caller, { agent, capabilities })),
        startWith(profile),
        toHostState(welcome.claimCode),
      );
      return merge(
        frames$.pipe(tap(send), ignoreElements()),
        announceLists$(app, hello, peer, burstEnd$),
        states$,
      );
    });
  });
}
