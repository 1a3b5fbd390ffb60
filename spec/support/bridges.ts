import { once } from 'node:events';
import { createServer } from 'node:http';
import { ReplaySubject } from 'rxjs';
import { attachBridge } from 'tesseron-rx/bridge';
import { afterTest, owned, scratchDir } from './cleanup.js';
import { attach, manifestsIn } from './sockets.js';

/** A bridge on a server of its own, stopped after the test. */
export async function startBridge(options = {}) {
  const manifestDir = scratchDir();
  const errors$ = new ReplaySubject<any>();
  const server = createServer().listen(0, '127.0.0.1');
  afterTest(() => server.close());
  const attachAgain = () =>
    owned(
      attachBridge(server, { manifestDir, onError: (error) => errors$.next(error), ...options }),
    );
  const subscription = attachAgain();
  await once(server, 'listening');
  const manifests = () => manifestsIn(manifestDir);
  return {
    server,
    subscription,
    attachAgain,
    errors$,
    manifests,
    url: `ws://127.0.0.1:${(server.address() as any).port}/@tesseron/ws`,
    endpointOf: (code) =>
      manifests().find(({ hostMintedClaim }) => hostMintedClaim.code === code).transport,
    /** Binds a bare gateway to the tab that shows the code. */
    claim(claimCode, fields?) {
      return attach({ endpoint: this.endpointOf(claimCode), claimCode }, fields);
    },
  };
}
