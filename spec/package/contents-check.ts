import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect } from 'chai';
import ts from 'typescript';
import { anchorsOf, withoutCode } from '../support/markdown.js';
import { manifest, pack, run } from '../support/packed.js';
import { emptyProject } from './project.js';

/** Words, and then a fenced block or a line of inline code. */
const SHOWS_A_USE = /\S\s+(```ts\n[^]+```|^`.+\(.+`$)/m;

/** Each function that an entry point exports, with the comment that an editor shows for it. */
function exportedFunctions() {
  const paths = Object.values<any>(manifest.exports).flatMap(({ types }) => types ?? []);
  const program = ts.createProgram(paths, { module: ts.ModuleKind.NodeNext });
  const checker = program.getTypeChecker();
  return paths.flatMap((path) =>
    checker
      .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path)))
      .flatMap((exported) => {
        const isAlias = exported.flags & ts.SymbolFlags.Alias;
        const symbol = isAlias ? checker.getAliasedSymbol(exported) : exported;
        if (checker.getTypeOfSymbol(symbol).getCallSignatures().length === 0) return [];
        const comment = ts.displayPartsToString(symbol.getDocumentationComment(checker));
        return { name: `${path}: ${exported.name}`, comment };
      }),
  );
}

describe('the tarball', () => {
  let tarball, files;
  before(() => ({ tarball, files } = pack(emptyProject().cwd)));

  it('passes publint', () => {
    run(join('node_modules', '.bin', 'publint'), ['--strict', tarball]);
  });

  it('has types that every kind of module resolution finds', () => {
    // The package is ESM alone, which every Node in `engines` can require.
    const ignored = ['--ignore-rules', 'cjs-resolves-to-esm'];
    run(join('node_modules', '.bin', 'attw'), [tarball, '--no-definitely-typed', ...ignored]);
  });

  it('holds every file and heading that its pages link to', () => {
    const links = files
      .filter((file) => file.endsWith('.md'))
      .flatMap((page) =>
        [...withoutCode(readFileSync(page, 'utf8')).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(
          ([, target]) => ({ page, target }),
        ),
      );
    const broken = links.filter(({ page, target }) => {
      const [path, anchor] = target.split('#');
      const file = path ? posix.join(posix.dirname(page), path) : page;
      if (!files.includes(file)) return true;
      return anchor && !anchorsOf(readFileSync(file, 'utf8')).includes(anchor);
    });
    expect(links).not.to.be.empty;
    expect(broken).to.deep.equal([]);
  });

  it('shows a use in the comment of each exported function', () => {
    const functions = exportedFunctions();
    const lacking = functions.filter(({ comment }) => !SHOWS_A_USE.test(comment));
    expect(functions).not.to.be.empty;
    expect(lacking.map(({ name }) => name)).to.deep.equal([]);
  });
});
