import { isBuiltin } from 'node:module';
import { gzipSync } from 'node:zlib';
import { expect } from 'chai';
import { build } from 'vite';

const BUDGET_BYTES = 12 * 1024;

describe('the built tesseron-rx and tesseron-rx/browser', () => {
  it('bundle with no Node imports, to at most 12 KB minified and gzipped beside rxjs and zod', async () => {
    const { output }: any = await build({
      configFile: false,
      logLevel: 'error',
      build: {
        write: false,
        rolldownOptions: {
          input: 'spec/package/page.js',
          preserveEntrySignatures: 'allow-extension',
          external: isBuiltin,
          output: {
            codeSplitting: {
              groups: [{ name: 'peers', test: /node_modules[\\/](rxjs|tslib|zod)[\\/]/ }],
            },
          },
        },
      },
    });
    const [ours, peers] = output;
    const bytes = gzipSync(ours.code, { level: 9 }).length;
    console.log(
      `    ${bytes} bytes, beside ${gzipSync(peers.code, { level: 9 }).length} of rxjs and zod`,
    );
    expect([output.length, ours.imports, peers.imports]).to.deep.equal([2, [peers.fileName], []]);
    expect(ours.exports).to.include.members(['createApp', 'connect']);
    expect(bytes).to.be.at.most(BUDGET_BYTES);
  });
});
