// One HTTP contender in a process of its own. It answers each message with what it has used.
import { servers } from './http-servers.js';

const { contender, ...settings } = JSON.parse(process.argv[2]);

process.send(await servers[contender](settings));
process.on('message', ({ collectsGarbage }) => {
  // Buffers are freed only by the collection after the one that finds them dead.
  if (collectsGarbage) [1, 2].forEach(() => globalThis.gc());
  const { heapUsed, external } = process.memoryUsage();
  const { user, system } = process.cpuUsage();
  process.send({ cpuMicros: user + system, heapBytes: heapUsed + external });
});
process.once('disconnect', () => process.exit());
