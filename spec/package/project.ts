import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { manifest, run } from '../support/packed.js';

/** Mocha's own timeout cannot interrupt a command that is waited for. */
const COMMAND_MS = 300_000;

export const ENTRIES = Object.keys(manifest.exports)
  .filter((path) => !path.endsWith('.json'))
  .map((path) => `tesseron-rx${path.slice(1)}`);

/** Packages at the versions that this repository is tested with. */
export const tested = (...names) =>
  names.map((name) => `${name}@${manifest.devDependencies[name] ?? manifest.dependencies[name]}`);

/** A user's empty CommonJS project, with a home of its own. It is removed on exit. */
export function emptyProject(parent = tmpdir()) {
  const cwd = mkdtempSync(join(parent, 'tesseron-user-'));
  process.on('exit', () => rmSync(cwd, { recursive: true }));
  const home = join(cwd, 'home');
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    USERPROFILE: home,
    npm_config_update_notifier: 'false',
  };
  const save = (name, text) => writeFileSync(join(cwd, name), text);
  mkdirSync(home);
  save('package.json', '{ "private": true }');
  return {
    cwd,
    env,
    save,
    run: (command, ...args) => run(command, args, { cwd, env, timeout: COMMAND_MS }),
    // In the real environment, since that holds npm's registry and cache.
    install: (...args) =>
      run(
        'npm',
        [
          'install',
          '--no-audit',
          '--no-fund',
          '--prefer-offline',
          '--no-update-notifier',
          '--loglevel=warn',
          ...args,
        ],
        { cwd },
      ),
  };
}
