// One HTTP contender in a process of its own. It answers each message with what it has used.
import { servers } from './http-servers.js';

const { contender, ...settings } = JSON.parse(process.argv[2]);

process.send(await servers[contender](settings));
process.on('message', ({ collectsGarbage }) => {
  if (collectsGarbage) globalThis.gc();
  const { user, system } = process.cpuUsage();
  process.send({ cpuMicros: user + system, heapBytes: process.memoryUsage().heapUsed });
});
process.once('disconnect', () => process.exit());
