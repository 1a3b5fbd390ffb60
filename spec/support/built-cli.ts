import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { buildSync } from 'esbuild';

// Two folders below package.json, as in the package, and inside the project, so that packages resolve.
mkdirSync('.cache', { recursive: true });
const outdir = mkdtempSync(resolve('.cache', 'cli-'));
process.on('exit', () => rmSync(outdir, { recursive: true, force: true }));

buildSync({
  entryPoints: ['lib/cli/main.ts'],
  outdir,
  bundle: true,
  splitting: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
});

/** Node's arguments for the command. It is compiled once, since specs start it hundreds of times. */
export const CLI = [join(outdir, 'main.js')];
