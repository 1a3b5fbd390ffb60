import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { BehaviorSubject } from 'rxjs';
import { until } from '../support/apps.js';
import { afterTest, scratchDir } from '../support/cleanup.js';
import { CLI, instancesIn } from '../support/mcp-clients.js';
import { startHost } from '../support/sockets.js';

/** The command as a child process, with a home of its own for each test of a suite. */
export function terminal() {
  let home;
  beforeEach(() => (home = scratchDir()));

  const host = (app, options = {}) =>
    startHost(app, { manifestDir: instancesIn(home), ...options });

  function start(args, { preload = [], env = {} } = {}) {
    const child = spawn(process.execPath, [...preload, ...CLI, ...args], {
      env: { HOME: home, USERPROFILE: home, ...env },
    });
    afterTest(() => child.kill());
    const [stdout$, stderr$] = [child.stdout, child.stderr].map((stream) => {
      const text$ = new BehaviorSubject('');
      stream.setEncoding('utf8').on('data', (text) => text$.next(text$.value + text));
      return text$;
    });
    const done = once(child, 'close').then(([code]) => ({
      code,
      stdout: stdout$.value,
      stderr: stderr$.value,
    }));
    return {
      child,
      done,
      prints: (text) => until(stdout$, (all) => all.includes(text)),
      shows: (text) => until(stderr$, (all) => all.includes(text)) as Promise<string>,
    };
  }
  const run = (...args) => start(args).done;
  const asTerminal =
    'data:text/javascript,process.stdin.isTTY=process.stderr.isTTY=true;process.stderr.columns=80;process.stdin.setRawMode=()=>{}';
  const inTerminal = (args, env = {}) => start(args, { preload: ['--import', asTerminal], env });

  return { home: () => home, host, start, run, inTerminal };
}
