import { join } from 'node:path';
import { expect } from 'chai';
import { lastValueFrom, noop } from 'rxjs';
import { ClaimedApps } from '../../lib/gateway/claimed-apps.js';
import { HostSessions } from '../../lib/gateway/sessions.js';
import { failureOf } from '../support/apps.js';
import { owned, scratchDir } from '../support/cleanup.js';

describe("the gateway's sessions", () => {
  it('tell a socket that nobody listens at from a host that refuses', async () => {
    const sessions = owned(new HostSessions(new ClaimedApps(), { warn: noop } as any, noop as any));
    const transport = { kind: 'uds', path: join(scratchDir(), 'gone') };
    for (const hostMintedClaim of [undefined, { code: 'AAAA-AA' }]) {
      const session$ = sessions.open$({ transport, hostMintedClaim }, { rank: 1 });
      expect((await failureOf(lastValueFrom(session$))).code).to.equal('ENOENT');
    }
  });
});
