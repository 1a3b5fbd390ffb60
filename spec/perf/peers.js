// What tesseron-rx is measured against.
import { initTRPC } from '@trpc/server';
import { applyWSSHandler } from '@trpc/server/adapters/ws';
import { JSONRPCServer } from 'json-rpc-2.0';
import { input, PROGRESS_FRAMES, progressAt, work } from './work.js';

function reportProgress(invocationId, send) {
  for (let step = 0; step < PROGRESS_FRAMES; step++) {
    send({
      jsonrpc: '2.0',
      method: 'actions/progress',
      params: { invocationId, ...progressAt(step) },
    });
  }
}

export function jsonRpcServer() {
  const server = new JSONRPCServer();
  server.addMethod('actions/invoke', (params, send) => {
    const value = input.parse(params.input);
    if (params.name === 'progress') reportProgress(params.invocationId, send);
    return { invocationId: params.invocationId, output: work(value) };
  });
  return server;
}

/** No validation and no bookkeeping. It writes at the end of each tick. */
const echo = (webSockets) =>
  webSockets.on('connection', (webSocket, { socket }) => {
    const send = (frame) => {
      if (!socket.writableCorked) {
        socket.cork();
        process.nextTick(() => socket.uncork());
      }
      webSocket.send(JSON.stringify(frame));
    };
    webSocket.on('message', (data) => {
      const { id, params } = JSON.parse(data);
      if (params.name === 'progress') reportProgress(params.invocationId, send);
      send({
        jsonrpc: '2.0',
        id,
        result: { invocationId: params.invocationId, output: work(params.input) },
      });
    });
  });

/** Each takes a `WebSocketServer`. */
export const peers = {
  floor: echo,

  'json-rpc-2.0'(webSockets) {
    const server = jsonRpcServer();
    webSockets.on('connection', (webSocket) => {
      const send = (frame) => webSocket.send(JSON.stringify(frame));
      webSocket.on('message', (data) => server.receiveJSON(data.toString(), send).then(send));
    });
  },

  tRPC(wss) {
    const { router, procedure } = initTRPC.create();
    applyWSSHandler({
      wss,
      router: router({ run: procedure.input(input).mutation((call) => work(call.input)) }),
    });
  },
};
