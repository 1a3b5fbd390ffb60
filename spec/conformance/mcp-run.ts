// Runs the official MCP conformance suite against mcp-app.ts and mcp-client.ts, and fails on any
// result but the one that is listed here. Its arguments go to the Node that runs the suite: the
// suite needs Node 22, or an `--import` of something that gives it `fs.globSync`.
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
const CLIENT = `${process.execPath} --import tsx spec/conformance/mcp-client.ts`;
const NO_ROOTS = 'It asks the client for its roots, which a handler cannot do.';

const SERVER = {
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

const TASKS = {
  scenarios: 10,
  expectedFailures: {
    'tasks-required-task-error':
      'It wants a client without the extension refused. Such a client is served, by tesseron__await_task.',
    'tasks-mrtr-composition':
      'It wants a question before the task. A task is given at once, and asks as a task.',
    'tasks-status-notifications': 'The suite skips it.',
  },
};

/** The suite also has scenarios that do not count. */
function scoredScenarios(revision, side) {
  const yaml = readFileSync(`${SUITE}/requirements/${revision}.yaml`, 'utf8');
  return new RegExp(`^${side}:\\n((?: {2}- .*\\n)+)`, 'm').exec(yaml)[1].match(/\S+$/gm);
}

/** Gives each scenario's checks, by its name. */
async function runSuite(...args) {
  const dir = mkdtempSync(join(tmpdir(), 'mcp-conformance-'));
  try {
    const command = [
      ...process.argv.slice(2),
      `${SUITE}/dist/index.js`,
      ...args,
      '--output-dir',
      dir,
    ];
    const suite = spawn(process.execPath, command, { stdio: ['ignore', 'ignore', 'pipe'] });
    const [errors] = await Promise.all([text(suite.stderr), once(suite, 'close')]);
    const runs = readdirSync(dir);
    if (runs.length === 0) throw new Error(`The suite did not start:\n${errors}`);
    return new Map(
      runs.map((run) => [
        /^(?:server-)?(.*)-\d{4}-\d\d-\d\dT/.exec(run)[1],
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

function report(title, names, checksOf, { scenarios, expectedFailures }) {
  const passed = names.filter((name) => faultsOf(checksOf.get(name)).length === 0);
  console.log(`${title}: ${passed.length} of ${names.length}`);
  if (names.length !== scenarios) surprise(`number of scenarios: it was ${scenarios}`);
  for (const name of names) {
    const reason = expectedFailures[name];
    if (passed.includes(name)) {
      if (reason) surprise(`pass of ${name}: take it off the list`);
    } else if (reason) console.log(`  Fails as expected: ${name}. ${reason}`);
    else surprise([`failure of ${name}`, ...faultsOf(checksOf.get(name))].join('\n    '));
  }
}

for (const [revision, expected] of Object.entries(SERVER)) {
  const run = ({ url }) => runSuite('server', '--url', url, '--requirements', revision);
  const checksOf = await firstValueFrom(serveHttp(app, { port: 0 }).pipe(concatMap(run)));
  report(`MCP ${revision}, server`, scoredScenarios(revision, 'server'), checksOf, expected);
  const tasks = [...checksOf.keys()].filter((name) => name.startsWith('tasks-'));
  if (revision === '2026-07-28') report('MCP tasks', tasks, checksOf, TASKS);
}

for (const [revision, scenarios] of Object.entries({ '2025-11-25': 4, '2026-07-28': 7 })) {
  const all = scoredScenarios(revision, 'client');
  const names = all.filter((name) => !name.startsWith('auth/'));
  const checksOf = new Map();
  for (const name of names)
    checksOf.set(
      name,
      (
        await runSuite(
          'client',
          '--command',
          CLIENT,
          '--scenario',
          name,
          '--spec-version',
          revision,
        )
      ).get(name),
    );
  report(`MCP ${revision}, client`, names, checksOf, { scenarios, expectedFailures: {} });
  console.log(
    `  Not applicable: ${all.length - names.length} under auth/. They test the OAuth of the authProvider that a user gives.`,
  );
}
