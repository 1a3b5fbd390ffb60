import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from 'chai';
import ts from 'typescript';
import { afterTest } from '../support/cleanup.js';
import { compilerOptions, typeErrorsIn } from '../support/type-errors.js';

describe('the types', () => {
  it("infer a handler's input and output from every validator", () => {
    expect(typeErrorsIn(['spec/api/inference.ts'])).to.equal('');
  }).timeout(120_000);

  it('let a client of 200 actions cost the compiler little more than the actions do', () => {
    const actions = Array.from(
      { length: 200 },
      (_, n) =>
        `export const a${n} = action({ name: 'a${n}', input: z.object({ f${n}: z.string() }), handler: (input) => ({ ...input, at: new Date() }) });`,
    );
    mkdirSync('.cache', { recursive: true });
    const folder = mkdtempSync(resolve('.cache', 'types-'));
    afterTest(() => rmSync(folder, { recursive: true }));
    const [server, client] = ['server.ts', 'client.ts'].map((name) => join(folder, name));
    writeFileSync(
      server,
      `import { action } from 'tesseron-rx'; import * as z from 'zod';${actions.join('\n')}`,
    );
    writeFileSync(
      client,
      `import { mcpClient } from 'tesseron-rx/client'; import type * as actions from './server.js';
      mcpClient<typeof actions>('').call$('a7', { f7: '' }).subscribe(({ at }) => at.toUpperCase());`,
    );

    // The compiler's count of its own work is the same on every machine.
    const program = ts.createProgram([client], compilerOptions);
    const [forActions, withClient] = [server, client].map((path) => {
      expect(program.getSemanticDiagnostics(program.getSourceFile(path))).to.be.empty;
      return program.getInstantiationCount();
    });
    expect(withClient).to.be.below(1.5 * forActions);
  }).timeout(120_000);
});
