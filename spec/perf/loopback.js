import { invokeFrame } from './app.js';
import { dial, drive, startHost } from './driver.js';
import { interleave, median, note, ratios, report, scaled, timed } from './rounds.js';
import { inputFor } from './work.js';

/** Calls a second, beside each peer that `targets` names. */
export async function throughput({ handlers, inFlight, calls: fullCalls }, targets) {
  const calls = scaled(fullCalls);
  const hosts = await Promise.all(
    ['tesseron-rx', ...Object.keys(targets)].map((name) => startHost(name)),
  );
  const contenders = {};
  for (const host of hosts) {
    const line = await dial(host);
    const isOurs = host.contender === 'tesseron-rx';
    for (const handler of isOurs ? handlers : [handlers[0]]) {
      contenders[isOurs ? `${handler} handler` : host.contender] = async () => {
        const cpuBefore = await host.cpuMicros();
        const ms = await timed(() => drive(line, host.contender, { handler, inFlight, calls }));
        return { rate: (calls * 1000) / ms, cpu: ((await host.cpuMicros()) - cpuBefore) / calls };
      };
    }
  }
  const results = await interleave(contenders);
  await Promise.all(hosts.map((host) => host.stop()));

  const figures = (name, key) => results[name].map((round) => round[key]);
  for (const name in results) {
    const rate = Math.round(median(figures(name, 'rate'))).toLocaleString('en');
    note(
      `${name.padEnd(20)} ${rate.padStart(8)} calls/s, ${median(figures(name, 'cpu')).toFixed(1)} µs of host CPU a call`,
    );
  }
  for (const name of handlers.map((handler) => `${handler} handler`)) {
    for (const [peer, atLeast] of Object.entries(targets)) {
      report(`${name} / ${peer}`, ratios(figures(name, 'rate'), figures(peer, 'rate')), '×', {
        atLeast,
      });
    }
  }
}

export async function largeFrames() {
  for (const transport of ['ws', 'uds']) {
    const host = await startHost('tesseron-rx', { transport });
    const line = await dial(host);
    const sending = (bytes) => {
      const load = { handler: 'plain', inFlight: 1, calls: 5, text: 'x'.repeat(scaled(bytes)) };
      return async () => (await timed(() => drive(line, host.contender, load))) / load.calls;
    };
    const { small, large } = await interleave({ small: sending(1e6), large: sending(1e7) });
    await host.stop();
    note(`${transport}: ${median(small).toFixed(1)} ms and ${median(large).toFixed(1)} ms`);
    report(`${transport}: 10 MB / 1 MB`, ratios(large, small), '×', { atMost: 12 });
  }
}

/** A hundred connections, each with one call in ten cancelled, and each dropped with a call and a question open. */
export async function soak() {
  const host = await startHost('tesseron-rx');
  const heaps = [];
  for (let connection = 1; connection <= 100; connection++) {
    const line = await dial(host);
    const handler = ['plain', 'async', 'observable'][connection % 3];
    await drive(line, host.contender, {
      handler,
      inFlight: 64,
      calls: scaled(10_000),
      cancelEvery: 10,
    });
    await new Promise((asked) => {
      line.onFrame = asked;
      line.send(invokeFrame('asking', 0, inputFor(0)));
    });
    await line.close();
    // The answer shows that the host has seen the close too.
    await host.cpuMicros();
    if (connection === 10 || connection === 100) heaps.push((await host.heapBytes()) / 1e6);
  }
  await host.stop();
  note(`${heaps[0].toFixed(1)} MB after a tenth of the calls, ${heaps[1].toFixed(1)} MB after all`);
  report('growth', [heaps[1] - heaps[0]], ' MB', { atMost: 5 });
}
