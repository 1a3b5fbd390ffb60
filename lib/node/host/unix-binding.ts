import { chmodSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { dirname } from 'node:path';
import { defer, filter, finalize, map, takeWhile } from 'rxjs';
import { errorFrame, resultFrame } from '../../protocol/frames.js';
import { isRecord } from '../../protocol/json-values.js';
import { classify, isId } from '../../rpc/classify.js';
import type { Link } from '../../tesseron/peer.js';
import { freshSocketPath, sweepAbandonedSockets } from '../manifests/socket-folder.js';
import { unixLink } from '../sockets/unix-link.js';
import { listening$, type Binding, type BindingSettings } from './binding.js';
import { REFUSALS } from './claim-gate.js';
import { Lobby } from './lobby.js';
import { cleanUpOnExit } from './on-exit.js';

export const unixBinding: Binding = (settings) =>
  defer(() => {
    const { gate, limits, onError, onLink } = settings;
    if (process.platform === 'win32')
      throw new Error("Windows has no Unix sockets: use transport 'ws'");
    void sweepAbandonedSockets();
    const path = freshSocketPath();
    const folder = dirname(path);
    const lobby = new Lobby(limits.handshakeMs);
    lobby.add(cleanUpOnExit(() => rmSync(folder, { recursive: true, force: true }), onError));
    const server = createServer((socket) => {
      if (gate.isOccupied) socket.destroy();
      else if (gate.needsCode) awaitBind(socket, lobby, settings);
      else onLink(unixLink(socket, { end: 'host', limits, onError }));
    });
    return listening$(server, { path }, onError).pipe(
      map(() => {
        chmodSync(path, 0o600);
        return { kind: 'uds' as const, path };
      }),
      finalize(() => lobby.unsubscribe()),
    );
  });

function awaitBind(
  socket: Socket,
  lobby: Lobby,
  { gate, limits, onError, onLink }: BindingSettings,
): void {
  lobby.enter(socket);
  const link = unixLink(socket, { end: 'host', limits, onError }, () => !lobby.holds(socket));

  /** Answers one frame, and says whether to wait for another. */
  function answer(frame: unknown): boolean {
    const message = classify(frame, limits.nesting, () => false);
    const id = message.kind === 'response' ? null : (message.id ?? null);
    const isBind =
      message.kind === 'call' && message.method === 'tesseron/bind' && message.id !== undefined;
    const refusal = isBind
      ? gate.check([isRecord(message.params) ? message.params.code : undefined])
      : REFUSALS.unbound;
    if (refusal) {
      link.send(errorFrame(id, refusal));
      return !refusal.closes;
    }
    link.send(resultFrame(id, { ok: true }));
    lobby.leave(socket);
    onLink(refusingFurtherBinds(link));
    return false;
  }

  link.inbound$.pipe(takeWhile(answer)).subscribe({ error: onError });
}

function refusingFurtherBinds(link: Link): Link {
  const inbound$ = link.inbound$.pipe(
    filter((frame) => {
      if (!isRecord(frame) || frame.method !== 'tesseron/bind' || !isId(frame.id)) return true;
      link.send(errorFrame(frame.id, REFUSALS.occupied));
      return false;
    }),
  );
  return { ...link, inbound$ };
}
