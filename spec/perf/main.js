// Measures the built package beside its peers. It fails on a wrong answer, never on a figure.
import { cpus } from 'node:os';
import { bundleSize } from './bundle.js';
import { httpLatency, httpSessionThroughput, httpThroughput, httpWatchers } from './http-loads.js';
import { inMemory, manyOpen } from './in-memory.js';
import { largeFrames, soak, throughput } from './loopback.js';
import { gatewayStart, staleManifests, throughGateway, watchedResources } from './mcp.js';
import { mcpGrowth } from './mcp-growth.js';
import { misbehavingClients } from './misbehaving-clients.js';
import { drawRecordings } from './recordings.js';
import { onRedis } from './redis.js';
import { registering } from './registering.js';
import { options } from './rounds.js';
import { callsInAFlood, stoppedReader } from './slow-readers.js';

const loads = {
  'Loopback, 1 in flight': () =>
    throughput({ handlers: ['plain'], inFlight: 1, calls: 10_000 }, { floor: 0.8 }),
  'Loopback, 64 in flight': () =>
    throughput(
      { handlers: ['plain', 'async', 'observable'], inFlight: 64, calls: 40_000 },
      { floor: undefined, 'json-rpc-2.0': 1.2, tRPC: undefined },
    ),
  'Loopback, 8 in flight, 20 progress frames a call': () =>
    throughput(
      { handlers: ['progress'], inFlight: 8, calls: 5000 },
      { floor: undefined, 'json-rpc-2.0': 1.8 },
    ),
  'In memory, from parsed frames': inMemory,
  'Open invocations, each with a pending question': manyOpen,
  '1,000,000 calls, with cancels and reconnects': soak,
  'Large frames': largeFrames,
  'MCP client, gateway and app, 1 in flight': throughGateway,
  "The gateway's start, from spawn to initialize": gatewayStart,
  'HTTP, a 2026 client, 16 in flight': httpThroughput,
  'HTTP, a 2025 client in a session, 16 in flight': httpSessionThroughput,
  'HTTP, an open loop at half of our top rate': httpLatency,
  'HTTP, 1,000 clients that watch a resource and then drop': httpWatchers,
  'HTTP, the heap under clients that misbehave': misbehavingClients,
  'Redis, two replicas, 16 in flight': onRedis,
  'Growth: MCP tools, open calls, sessions and watches': mcpGrowth,
  'Growth: registering resources one by one': registering,
  'Growth: watching resources through the gateway': watchedResources,
  'Growth: stale manifests': staleManifests,
  'Growth: drawing a recording': drawRecordings,
  'A reader stopped for 4 s, under 70,000 values of 2 KB': stoppedReader,
  'Calls beside a resource that changes 500 times a millisecond': callsInAFlood,
  "A page's bundle, minified and gzipped": bundleSize,
};

console.log(`Node ${process.versions.node}, ${cpus().length} × ${cpus()[0].model}`);
if (options.quick) console.log('A quick run, at a fiftieth of the size: its figures mean nothing.');
for (const [title, run] of Object.entries(loads)) {
  if (!title.toLowerCase().includes(options.only?.toLowerCase() ?? '')) continue;
  console.log(`\n${title}`);
  await run();
}
