import { parseArgs } from 'node:util';

export const options = parseArgs({
  options: {
    quick: { type: 'boolean' },
    only: { type: 'string' },
    rounds: { type: 'string', default: '9' },
  },
}).values;

const ROUNDS = options.quick ? 1 : Number(options.rounds);
const WARM_UPS = options.quick ? 0 : 2;

/** `--quick` only shows that the benchmark runs. Its figures mean nothing. */
export const scaled = (count) => (options.quick ? Math.ceil(count / 50) : count);

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export async function timed(run) {
  const start = performance.now();
  await run();
  return performance.now() - start;
}

export function heapBytes() {
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}

/** Runs each contender once a round, starting from a different one each time. Gives each one's results. */
export async function interleave(contenders) {
  const names = Object.keys(contenders);
  const results = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < WARM_UPS + ROUNDS; round++) {
    for (let turn = 0; turn < names.length; turn++) {
      const name = names[(round + turn) % names.length];
      const result = await contenders[name]();
      if (round >= WARM_UPS) results[name].push(result);
    }
  }
  return results;
}

export const ratios = (tops, bottoms) => tops.map((top, round) => top / bottoms[round]);

export const note = (text) => console.log(`  ${text}`);

/** Prints the median, its range, and how it stands to the target, if there is one. */
export function report(what, values, unit, { atLeast, atMost } = {}) {
  const middle = median(values);
  const spread =
    values.length > 1
      ? `(${Math.min(...values).toFixed(2)}–${Math.max(...values).toFixed(2)})`
      : '';
  const [target, isMet] = atLeast
    ? [`≥ ${atLeast}`, middle >= atLeast]
    : [`≤ ${atMost}`, middle <= atMost];
  const verdict =
    (atLeast ?? atMost) ? `target ${target.padEnd(7)} ${isMet ? 'met' : 'MISSED'}` : '';
  const figure = `${middle.toFixed(2)}${unit} ${spread}`;
  note(`${what.padEnd(36)} ${figure.padEnd(22)} ${verdict}`);
}

/** Ten times the items may take ten times as long, with a margin for noise. */
export function reportGrowth(what, [fewer, more], { few, many }) {
  note(`${median(few).toFixed(1)} ms for ${fewer}, ${median(many).toFixed(1)} ms for ${more}`);
  report(`${more} ${what} / ${fewer}`, ratios(many, few), '×', { atMost: 12 });
}

export async function growthWithResources(timeWith) {
  const counts = [scaled(250), scaled(2500)];
  const [few, many] = counts.map((count) => () => timeWith(count));
  reportGrowth('resources', counts, await interleave({ few, many }));
}
