// The client's side of a socket load. It is the same for every contender, and checks every answer.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { WebSocket } from 'ws';
import { invokeFrame, welcomeFrame } from './app.js';
import { check, inputFor, PROGRESS_FRAMES } from './work.js';

export async function startHost(contender, settings = {}) {
  const child = fork(
    new URL('host-process.js', import.meta.url),
    [contender, JSON.stringify(settings)],
    {
      execArgv: [
        '--expose-gc',
        ...process.execArgv.filter((flag) => flag.startsWith('--cpu-prof')),
      ],
    },
  );
  const reply = async () => (await once(child, 'message'))[0];
  const ask = (question) => child.send(question) && reply();
  return {
    contender,
    endpoint: await reply(),
    cpuMicros: () => ask('cpu'),
    heapBytes: () => ask('heap'),
    stop() {
      child.disconnect();
      return once(child, 'exit');
    },
  };
}

/** Connects, and answers the hello if the host says one. Set `onFrame` to hear frames. */
export async function dial({ contender, endpoint }) {
  const isWebSocket = endpoint.kind === 'ws';
  const link = isWebSocket
    ? new WebSocket(endpoint.url, 'tesseron-gateway')
    : connect(endpoint.path);
  const line = {
    send(frame) {
      const socket = isWebSocket ? link._socket : link;
      if (!socket.writableCorked) {
        socket.cork();
        process.nextTick(() => socket.uncork());
      }
      if (isWebSocket) link.send(JSON.stringify(frame));
      else link.write(`${JSON.stringify(frame)}\n`);
    },
    close() {
      if (isWebSocket) link.close();
      else link.end();
      return once(link, 'close');
    },
  };
  const receive = (text) => line.onFrame(JSON.parse(text));
  if (isWebSocket) link.on('message', receive);
  else createInterface({ input: link }).on('line', receive);
  if (contender === 'tesseron-rx')
    line.send(welcomeFrame(await new Promise((resolve) => (line.onFrame = resolve))));
  else await once(link, 'open');
  return line;
}

/** Keeps `inFlight` calls open until `calls` are answered. Of each `cancelEvery` calls, one is cancelled. */
export function drive(line, contender, { handler, inFlight, calls, text, cancelEvery = Infinity }) {
  const isTrpc = contender === 'tRPC';
  const isCancelled = (n) => n % cancelEvery === 0;
  const reportsOf = new Map();
  let sent = 0;
  let answered = 0;
  const call = () => {
    const n = ++sent;
    const input = inputFor(n, text);
    reportsOf.set(`inv-${n}`, 0);
    if (isTrpc) return line.send({ id: n, method: 'mutation', params: { path: 'run', input } });
    line.send(invokeFrame(isCancelled(n) ? 'endless' : handler, n, input));
    if (isCancelled(n))
      line.send({ jsonrpc: '2.0', method: 'actions/cancel', params: { invocationId: `inv-${n}` } });
  };
  return new Promise((resolve) => {
    line.onFrame = ({ id, method, params, result, error }) => {
      if (method) return reportsOf.set(params.invocationId, reportsOf.get(params.invocationId) + 1);
      if (!isCancelled(id)) check(isTrpc ? result?.data : result?.output, id, text?.length);
      else if (error?.code !== -32001) throw new Error(`Call ${id} was not cancelled`);
      if (reportsOf.get(`inv-${id}`) !== (handler === 'progress' ? PROGRESS_FRAMES : 0)) {
        throw new Error(`Call ${id} was answered twice, or lost progress`);
      }
      reportsOf.delete(`inv-${id}`);
      if (++answered === calls) resolve();
      else if (sent < calls) call();
    };
    while (sent < Math.min(inFlight, calls)) call();
  });
}
