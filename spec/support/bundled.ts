// Specs start hundreds of processes, and one starts several times faster from a bundle than under tsx.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { buildSync } from 'esbuild';

const known = new Map();

/** Compiles a script anew. Its packages stay outside it, unless `packages` is `'bundle'`. */
export function bundle(entry, packages: 'bundle' | 'external' = 'external') {
  // Two folders below package.json, as in the package, and inside the project, so that packages resolve.
  mkdirSync('.cache', { recursive: true });
  const outdir = mkdtempSync(resolve('.cache', 'bundle-'));
  folders.push(outdir);
  buildSync({
    entryPoints: { main: entry },
    outdir,
    bundle: true,
    splitting: true,
    packages,
    platform: 'node',
    format: 'esm',
    tsconfig: 'tsconfig.json',
    logLevel: 'error',
    banner: {
      js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);",
    },
  });
  return join(outdir, 'main.js');
}

/** The path of a script with all its packages, which is compiled once. */
export const bundled = (entry) =>
  known.get(entry) ?? known.set(entry, bundle(entry, 'bundle')).get(entry);

const folders = [];
process.on('exit', () =>
  folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })),
);

/** Node's arguments for the command. */
export const CLI = [bundled('lib/cli/main.ts')];
