import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { firstValueFrom, from, lastValueFrom, mergeMap, Subject, tap } from 'rxjs';
import { createApp, resource } from 'tesseron-rx';
import { listen } from 'tesseron-rx/node';
import { startHost } from './driver.js';
import { connect, DIRECT, GATEWAY, scratchHome } from './mcp-process.js';
import {
  growthWithResources,
  interleave,
  median,
  note,
  ratios,
  report,
  reportGrowth,
  scaled,
  timed,
} from './rounds.js';
import { check, inputFor } from './work.js';

export async function throughGateway() {
  const calls = scaled(3000);
  const home = scratchHome();
  const host = await startHost('tesseron-rx', { manifestDir: home.manifestDir });
  const clients = [];

  async function latencyOf(server) {
    const client = await connect(server, home);
    clients.push(client);
    await client.listTools();
    return async () => {
      const ms = await timed(async () => {
        for (let n = 1; n <= calls; n++) {
          const result = await client.callTool({ name: 'bench__plain', arguments: inputFor(n) });
          check(result.structuredContent, n);
        }
      });
      return (ms * 1000) / calls;
    };
  }

  const { gateway, direct } = await interleave({
    gateway: await latencyOf(GATEWAY),
    direct: await latencyOf(DIRECT),
  });
  await Promise.all([host.stop(), ...clients.map((client) => client.close())]);
  home.remove();
  note(
    `${median(gateway).toFixed(0)} µs through the gateway, ${median(direct).toFixed(0)} µs direct`,
  );
  report('gateway / direct', ratios(gateway, direct), '×', { atMost: 2 });
}

export async function gatewayStart() {
  const home = scratchHome();
  const startOf = (server) => async () => {
    let client;
    const ms = await timed(async () => (client = await connect(server, home)));
    await client.close();
    return ms;
  };
  const { gateway, bare } = await interleave({ gateway: startOf(GATEWAY), bare: startOf(DIRECT) });
  home.remove();
  note(
    `${median(gateway).toFixed(0)} ms for the gateway, ${median(bare).toFixed(0)} ms for the SDK`,
  );
  report('gateway / bare SDK server', ratios(gateway, bare), '×', { atMost: 1.35 });
}

/** Makes a process tell its CPU time to a client, in milliseconds, when it gets SIGUSR2. */
const TELL_CPU = `--import=data:text/javascript,${encodeURIComponent(`
  process.on('SIGUSR2', () => {
    const { user, system } = process.cpuUsage();
    console.log(JSON.stringify({ jsonrpc: '2.0', method: 'cpu', params: { ms: (user + system) / 1000 } }));
  });`)}`;

/** The gateway's CPU time while it gets to know the manifests, and then in as long again. */
async function cpuWithStaleManifests(count) {
  const watchedMs = scaled(4000);
  const home = scratchHome();
  const client = await connect([TELL_CPU, ...GATEWAY], home);
  const cpu = () =>
    new Promise((resolve) => {
      client.fallbackNotificationHandler = ({ params }) => resolve(params.ms);
      process.kill(client.transport.pid, 'SIGUSR2');
    });
  await client.listTools();
  const before = await cpu();
  for (let n = 0; n < count; n++) {
    const transport = { kind: 'uds', path: join(home.home, `gone-${n}`) };
    const manifest = { version: 2, instanceId: `inst-${n}`, appName: `Stale ${n}`, transport };
    writeFileSync(join(home.manifestDir, `inst-${n}.json`), JSON.stringify(manifest));
  }
  const known = await setTimeout(watchedMs).then(cpu);
  const later = await setTimeout(watchedMs).then(cpu);
  await client.close();
  home.remove();
  return { learning: known - before, idlePercent: (100 * (later - known)) / watchedMs };
}

export async function staleManifests() {
  // One round, since it is CPU time, and a round takes 16 s.
  const few = await cpuWithStaleManifests(60);
  const many = await cpuWithStaleManifests(600);
  reportGrowth('manifests', [60, 600], { few: [few.learning], many: [many.learning] });
  report('CPU once it knows 600', [many.idlePercent], '%', { atMost: 1 });
}

/** From the first subscribe, until the client has heard of one change of each resource. */
async function timeToWatch(count) {
  const home = scratchHome();
  const names = Array.from({ length: count }, (_, n) => `item${n}`);
  const [changes$, allSubscribed$] = [new Subject(), new Subject()];
  let subscribed = 0;
  const source = changes$.pipe(
    tap({ subscribe: () => ++subscribed === count && allSubscribed$.next() }),
  );
  const app = createApp({ id: 'bench', name: 'Bench' });
  app.register(...names.map((name) => resource({ name, read: () => 0, source })));
  const hosting = listen(app, { manifestDir: home.manifestDir }).subscribe();
  const client = await connect(GATEWAY, home);
  while ((await client.listResources()).resources.length === 0) await setTimeout(10);

  const unheard = new Set(names.map((name) => `tesseron://bench/${name}`));
  const allHeard = new Promise((resolve) => {
    client.fallbackNotificationHandler = ({ params }) =>
      unheard.delete(params?.uri) && unheard.size === 0 && resolve();
  });
  const ms = await timed(async () => {
    const subscribing = from([...unheard]).pipe(
      mergeMap((uri) => client.subscribeResource({ uri }), 64),
    );
    await Promise.all([firstValueFrom(allSubscribed$), lastValueFrom(subscribing)]);
    changes$.next(1);
    await allHeard;
  });
  await client.close();
  hosting.unsubscribe();
  home.remove();
  return ms;
}

export const watchedResources = () => growthWithResources(timeToWatch);
