import type { Server, Socket } from 'node:net';

/**
 * A client that runs on Node's `fetch` opens a spare connection whenever it cancels a call, and a
 * server's `close` waits for one that has yet to send a request. Gives the function that ends them.
 */
export function trackUnusedConnections(server: Server): () => void {
  const sockets = new Set<Socket>();
  function track(socket: Socket): void {
    sockets.add(socket.once('close', () => sockets.delete(socket)));
  }
  server.on('connection', track).on('secureConnection', track);
  return () => sockets.forEach((socket) => socket.bytesRead === 0 && socket.destroy());
}
