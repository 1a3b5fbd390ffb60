import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from 'chai';
import ts from 'typescript';
import { compilerOptions } from '../support/compiler-options.js';
import { docFiles } from '../support/doc-code.js';

const CHECKED = {
  "infer a handler's input and output from every validator, and a client's from the actions": [
    'spec/api/inference.ts',
  ],
  "infer a response's body, a form's value and a store's reply in Angular": [
    'spec/angular/inference.ts',
  ],
  'check a Nest method against its options': ['spec/nest/compiled/types.ts'],
  'take all the code in the docs': docFiles,
};

// One program serves all of these, since most of a check's time goes into reading the libraries.
describe('the types', function () {
  this.timeout(120_000);
  let folder, server, client, program;
  const errorsIn = (path) =>
    ts.formatDiagnostics(
      ts.getPreEmitDiagnostics(program, program.getSourceFile(path)),
      ts.createCompilerHost(compilerOptions),
    );

  before(() => {
    folder = mkdtempSync(resolve('.cache', 'types-'));
    [server, client] = ['server.ts', 'client.ts'].map((name) => join(folder, name));
    const actions = Array.from(
      { length: 200 },
      (_, n) =>
        `export const a${n} = action({ name: 'a${n}', input: z.object({ f${n}: z.string() }), handler: (input) => ({ ...input, at: new Date() }) });`,
    );
    writeFileSync(
      server,
      `import { action } from 'tesseron-rx'; import * as z from 'zod';${actions.join('\n')}`,
    );
    writeFileSync(
      client,
      `import { mcpClient } from 'tesseron-rx/client'; import type * as actions from './server.js';
      mcpClient<typeof actions>('').call$('a7', { f7: '' }).subscribe(({ at }) => at.toUpperCase());`,
    );
    program = ts.createProgram([...Object.values(CHECKED).flat(), client], {
      ...compilerOptions,
      types: ['node', 'mocha'],
    });
  });
  after(() => rmSync(folder, { recursive: true }));

  it('let a client of 200 actions cost the compiler little more than the actions do', () => {
    // The compiler's count of its own work is the same on every machine.
    const [forActions, withClient] = [server, client].map((path) => {
      expect(errorsIn(path)).to.equal('');
      return program.getInstantiationCount();
    });
    expect(withClient).to.be.below(1.5 * forActions);
  });

  for (const [title, paths] of Object.entries(CHECKED))
    it(title, () => {
      expect(paths).not.to.be.empty;
      expect(paths.map(errorsIn).join('')).to.equal('');
    });
});
