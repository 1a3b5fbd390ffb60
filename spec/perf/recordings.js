// How `tesseron-rx marbles` grows with its file, in a process of its own.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { options } from './rounds.js';

const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const TELL_USAGE =
  'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))';

function recordingOf(calls, atOnce) {
  const lines = ['{"format":"tesseron-rx-recording","version":1}'];
  const add = (n, detail) =>
    lines.push(
      JSON.stringify({
        at: lines.length,
        appId: 'bench',
        actionName: 'work',
        invocationId: `inv-${n}`,
        ...detail,
      }),
    );
  for (let first = 0; first < calls; first += atOnce) {
    const batch = Array.from({ length: atOnce }, (_, n) => first + n);
    for (const n of batch) add(n, { type: 'started', input: { n } });
    for (const n of batch) add(n, { type: 'progress', percent: 50 });
    for (const n of batch) add(n, { type: 'settled', outcome: 'succeeded', output: { n } });
  }
  return lines.join('\n');
}

function measure(file, calls, atOnce) {
  writeFileSync(file, recordingOf(calls, atOnce));
  const { stdout, stderr } = spawnSync(
    process.execPath,
    ['--import', TELL_USAGE, CLI, 'marbles', file],
    { encoding: 'utf8', maxBuffer: Infinity },
  );
  const lanes = stdout.match(/✓$/gm)?.length;
  if (lanes !== calls) throw new Error(`${calls} calls gave ${lanes} lanes: ${stderr}`);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr);
  return { ms: (userCPUTime + systemCPUTime) / 1000, mib: maxRSS / 1024 };
}

export function drawRecordings() {
  const folder = mkdtempSync(join(tmpdir(), 'tesseron-bench-'));
  const most = options.quick ? 2000 : 100_000;
  try {
    for (const overlap of [false, true]) {
      const [small, large] = [most / 10, most].map((calls) =>
        measure(join(folder, 'calls.jsonl'), calls, overlap ? calls : 1),
      );
      const times = (part) => (large[part] / small[part]).toFixed(1);
      console.log(
        `  ${most.toLocaleString('en')} calls, ${overlap ? 'all at once' : 'one by one'}: ` +
          `${large.ms.toFixed(0)} ms of CPU and ${large.mib.toFixed(0)} MiB, ` +
          `${times('ms')} and ${times('mib')} times what a tenth of them take`,
      );
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
}
