import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export const manifest = JSON.parse(readFileSync('package.json', 'utf8'));

/** The tarball, as the manual names it. */
export const DOCUMENTED_TARBALL = /path\/to\/(tesseron-rx-\S+\.tgz)/;

/** Gives what a command printed, and throws that if the command fails. */
export function run(command, args, options = {}) {
  const { status, stdout, stderr, error } = spawnSync(command, args, {
    ...options,
    encoding: 'utf8',
  });
  if (status !== 0)
    throw new Error(`${command} ${args.join(' ')}: ${error ?? status}\n${stdout}${stderr}`);
  return { stdout, stderr };
}

/** Packs what is built into that folder. Gives the tarball's path, and the files in it. */
export function pack(folder) {
  const args = ['pack', '--json', '--ignore-scripts', '--pack-destination', folder];
  const [{ filename, files }] = JSON.parse(run('npm', args).stdout);
  return { tarball: join(folder, filename), files: files.map(({ path }) => path) };
}
