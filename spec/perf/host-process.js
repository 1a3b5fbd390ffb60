// One contender in a process of its own. It tells its parent where it listens, and what it has used when asked.
import { once } from 'node:events';
import { listen } from 'tesseron-rx/node';
import { WebSocketServer } from 'ws';
import { benchApp } from './app.js';
import { peers } from './peers.js';

const [contender, settings] = process.argv.slice(2);

if (contender === 'tesseron-rx') {
  let endpoint;
  listen(benchApp(), { claim: 'gateway', manifestDir: false, ...JSON.parse(settings) }).subscribe(
    (state) => {
      if (!endpoint) process.send((endpoint = state.endpoint));
    },
  );
} else {
  const webSockets = new WebSocketServer({ host: '127.0.0.1', port: 0, perMessageDeflate: false });
  peers[contender](webSockets);
  await once(webSockets, 'listening');
  process.send({ kind: 'ws', url: `ws://127.0.0.1:${webSockets.address().port}/` });
}

process.on('message', (question) => {
  if (question === 'heap') globalThis.gc();
  const { user, system } = process.cpuUsage();
  process.send(question === 'heap' ? process.memoryUsage().heapUsed : user + system);
});
process.on('disconnect', () => process.exit());
