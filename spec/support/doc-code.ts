import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import ts from 'typescript';
import { compilerOptions } from './compiler-options.js';

export const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync('docs').map((name) => `docs/${name}`),
].filter((path) => path.endsWith('.md'));

export const blocksOf = (page, language) =>
  [...readFileSync(page, 'utf8').matchAll(/^```(\w*)\r?\n(.*?)^```/gms)]
    .filter(([, tag]) => tag === language)
    .map(([, , code]) => code);

// Inside the project, so that its packages resolve.
mkdirSync('.cache', { recursive: true });
const root = mkdtempSync(resolve('.cache', 'docs-'));
process.on('exit', () => rmSync(root, { recursive: true }));

/** Each TypeScript block as a file, named by its first line, in a folder for its page. */
export const docFiles = PAGES.flatMap((page) =>
  [...blocksOf(page, 'ts'), ...blocksOf(page, 'tsx')].map((code) => {
    const [, name] = /^\/\/ (\S+\.tsx?)\s/.exec(code) ?? [];
    if (!name) throw new Error(`A block in ${page} does not start with a file name`);
    const folder = join(root, basename(page, '.md'));
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, name), code);
    return join(folder, name);
  }),
);

/** Runs a block, named as in `recipes/cart`. It is compiled here, since tsx gives decorators only to the project's own files. */
export function importDoc(name) {
  const path = resolve(root, name);
  const options = { ...compilerOptions, noEmit: false, module: ts.ModuleKind.ESNext };
  writeFileSync(`${path}.mjs`, ts.transpile(readFileSync(`${path}.ts`, 'utf8'), options));
  return import(pathToFileURL(`${path}.mjs`).href);
}
