import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { finalize, firstValueFrom, fromEvent, ignoreElements, merge, tap } from 'rxjs';
import { attachBridge } from '../bridge/attach-bridge.js';
import { listening$ } from '../node/host/binding.js';
import { BRIDGE_PATH } from '../tesseron/addresses.js';
import { tell, warn } from './terminal.js';

export async function bridge({
  port,
  allowOrigin,
}: {
  port: number;
  allowOrigin?: string[];
}): Promise<void> {
  const server = createServer((_, response) =>
    response
      .writeHead(426, { connection: 'close' })
      .end(`The bridge takes WebSockets at ${BRIDGE_PATH}\n`),
  );
  const attached = attachBridge(server, { allowedOrigins: allowOrigin, onError: warn });
  const serving$ = listening$(server, { host: '127.0.0.1', port }, warn).pipe(
    tap(() =>
      tell(
        `The bridge is at ws://127.0.0.1:${(server.address() as AddressInfo).port}${BRIDGE_PATH}`,
      ),
    ),
    ignoreElements(),
    finalize(() => attached.unsubscribe()),
  );
  await firstValueFrom(
    merge(serving$, fromEvent(process, 'SIGINT'), fromEvent(process, 'SIGTERM')),
  );
}
