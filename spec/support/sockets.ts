import { on, once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { BehaviorSubject, noop } from 'rxjs';
import { listen } from 'tesseron-rx/node';
import { WebSocket } from 'ws';
import { request, until, welcomeTo } from './apps.js';
import { afterTest, owned, scratchDir } from './cleanup.js';

export const manifestsIn = (folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith('.json'))
    .map((name) => JSON.parse(readFileSync(join(folder, name), 'utf8')));

/** A listening host, stopped after the test. */
export async function startHost(app, options: any = {}) {
  const manifestDir = options.manifestDir ?? scratchDir();
  const state$ = new BehaviorSubject<any>(undefined);
  const subscription = owned(listen(app, { manifestDir, ...options }).subscribe(state$));
  const { endpoint, claimCode } = await until(state$, Boolean);
  return {
    app,
    state$,
    subscription,
    endpoint,
    claimCode,
    manifestDir,
    manifest: () => manifestsIn(manifestDir)[0],
    when: (status) => until(state$, (state) => state.status === status),
    nextCode: async (spent) =>
      (await until(state$, (state) => state.claimCode && state.claimCode !== spent)).claimCode,
  };
}

function rawPeer(emitter, source, event, write) {
  const messages = on(source.on('error', noop), event);
  const closed = new Promise((resolve) => emitter.on('error', noop).once('close', resolve));
  const next = async () => JSON.parse((await messages.next()).value[0]);
  return {
    closed,
    next,
    /** Skips frames up to the first that passes. */
    async find(test) {
      for (;;) {
        const frame = await next();
        if (test(frame)) return frame;
      }
    },
    send: (...frames) =>
      write(
        frames.map((frame) =>
          typeof frame === 'string' || Buffer.isBuffer(frame) ? frame : JSON.stringify(frame),
        ),
      ),
  };
}

/** A bare WebSocket that speaks JSON. All the frames of one `send` leave in one write. */
export function rawWebSocket(webSocket) {
  afterTest(() => webSocket.terminate());
  const peer = rawPeer(webSocket, webSocket, 'message', (texts) => {
    webSocket._socket.cork();
    texts.forEach((text) => webSocket.send(text, { binary: false }));
    webSocket._socket.uncork();
  });
  return {
    ...peer,
    webSocket,
    close: () => webSocket.close(),
    pause: () => webSocket.pause(),
    resume: () => webSocket.resume(),
    reset: () => webSocket._socket.resetAndDestroy(),
  };
}

export function rawUnixSocket(socket) {
  afterTest(() => socket.destroy());
  const peer = rawPeer(socket, createInterface({ input: socket }), 'line', (texts) =>
    socket.write(Buffer.concat(texts.flatMap((text) => [Buffer.from(text), Buffer.from('\n')]))),
  );
  return {
    ...peer,
    socket,
    close: () => socket.end(),
    pause: () => socket.pause(),
    resume: () => socket.resume(),
    reset: () => socket.destroy(),
  };
}

/** Resolves to the open peer, or to `{ status }` if the upgrade is refused: 0 if it gets no answer. */
export function upgrade(url, protocols = [], options = {}): Promise<any> {
  const webSocket = new WebSocket(url, protocols, options);
  const peer = rawWebSocket(webSocket);
  return new Promise((resolve) => {
    webSocket.on('open', () => resolve(peer));
    webSocket.on('unexpected-response', (_, { statusCode }) => resolve({ status: statusCode }));
    webSocket.on('error', () => resolve({ status: 0 }));
  });
}

export const bind = (code) => request('bind', 'tesseron/bind', { code });

/** Dials as a gateway. On a Unix socket, the answer to the bind is in `bound`. */
export async function dial(endpoint, code?): Promise<any> {
  if (endpoint.kind === 'ws')
    return upgrade(endpoint.url, ['tesseron-gateway', ...(code ? [`tesseron-bind.${code}`] : [])]);
  const peer = rawUnixSocket(connect(endpoint.path));
  await once(peer.socket, 'connect');
  if (!code) return peer;
  peer.send(bind(code));
  return { ...peer, bound: await peer.next() };
}

/** Dials, binds and welcomes. */
export async function attach({ endpoint, claimCode }, fields = {}) {
  const gateway = await dial(endpoint, claimCode);
  const hello = await gateway.next();
  gateway.send(welcomeTo(hello, fields));
  return { ...gateway, hello };
}
