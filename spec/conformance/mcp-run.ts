// Runs the official MCP conformance suite against mcp-app.ts, and fails on any result but the one
// that is listed here. Its arguments go to the Node that runs the suite: the suite needs Node 22,
// or an `--import` of something that gives it `fs.globSync`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { concatMap, firstValueFrom } from 'rxjs';
import { serveHttp } from 'tesseron-rx/mcp';
import { app } from './mcp-app.js';

const SUITE = 'node_modules/@modelcontextprotocol/conformance';

const NO_ROOTS = 'It asks the client for its roots, which a handler cannot do.';

const revisions = {
  '2025-11-25': { scenarios: 30, expectedFailures: {} },
  '2026-07-28': {
    scenarios: 37,
    expectedFailures: {
      'input-required-result-basic-list-roots': NO_ROOTS,
      'input-required-result-multiple-input-requests': NO_ROOTS,
      'input-required-result-basic-elicitation':
        'It wants the key user_name for its question. The server makes the keys.',
      'input-required-result-ignore-extra-params':
        'It answers a question that was never asked, with no requestState, and is asked anew.',
    },
  },
};

/** The suite also runs scenarios that do not count, such as those for tasks. */
function scoredScenarios(revision) {
  const yaml = readFileSync(`${SUITE}/requirements/${revision}.yaml`, 'utf8');
  return /^server:\n((?: {2}- .*\n)+)/m.exec(yaml)[1].match(/\S+$/gm);
}

/** Gives each scenario's checks, by its name. */
async function runSuite(url, revision) {
  const dir = mkdtempSync(join(tmpdir(), 'mcp-conformance-'));
  try {
    const args = ['server', '--url', url, '--requirements', revision, '--output-dir', dir];
    const suite = spawn(
      process.execPath,
      [...process.argv.slice(2), `${SUITE}/dist/index.js`, ...args],
      { stdio: ['ignore', 'ignore', 'pipe'] },
    );
    const [errors] = await Promise.all([text(suite.stderr), once(suite, 'close')]);
    const runs = readdirSync(dir);
    if (runs.length === 0) throw new Error(`The suite did not start:\n${errors}`);
    return new Map(
      runs.map((run) => [
        /^server-(.*)-\d{4}-\d\d-\d\dT/.exec(run)[1],
        JSON.parse(readFileSync(join(dir, run, 'checks.json'), 'utf8')),
      ]),
    );
  } finally {
    rmSync(dir, { recursive: true });
  }
}

function faultsOf(checks = []) {
  const faults = checks
    .filter(({ status }) => status === 'FAILURE' || status === 'WARNING')
    .map(({ id, errorMessage, description }) => `${id}: ${errorMessage ?? description}`);
  const hasRun = faults.length > 0 || checks.some(({ status }) => status === 'SUCCESS');
  return hasRun ? faults : ['It checked nothing.'];
}

function surprise(what) {
  console.log(`  UNEXPECTED ${what}`);
  process.exitCode = 1;
}

for (const [revision, { scenarios, expectedFailures }] of Object.entries(revisions)) {
  const checksOf = await firstValueFrom(
    serveHttp(app, { port: 0 }).pipe(concatMap(({ url }) => runSuite(url, revision))),
  );
  const names = scoredScenarios(revision);
  const passed = names.filter((name) => faultsOf(checksOf.get(name)).length === 0);
  console.log(`MCP ${revision}: ${passed.length} of ${names.length}`);
  if (names.length !== scenarios) surprise(`number of scenarios: it was ${scenarios}`);
  for (const name of names) {
    const reason = expectedFailures[name];
    if (passed.includes(name)) {
      if (reason) surprise(`pass of ${name}: take it off the list`);
    } else if (reason) console.log(`  Fails as expected: ${name}. ${reason}`);
    else surprise([`failure of ${name}`, ...faultsOf(checksOf.get(name))].join('\n    '));
  }
}
