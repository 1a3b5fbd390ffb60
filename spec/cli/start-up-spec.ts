import { expect } from 'chai';
import { build } from 'esbuild';

describe("the command's entry file", () => {
  it('loads only what every command needs', async () => {
    const { metafile } = await build({
      entryPoints: ['lib/cli/main.ts'],
      bundle: true,
      packages: 'external',
      platform: 'node',
      format: 'esm',
      write: false,
      metafile: true,
    });
    const loaded = new Set(['lib/cli/main.ts']);
    for (const file of loaded)
      for (const { path, kind } of metafile.inputs[file]?.imports ?? [])
        if (kind === 'import-statement') loaded.add(path);
    const packages = [...loaded].filter((path) => !/^(lib\/|node:|\.)/.test(path));
    expect(packages).to.have.members(['commander', 'picocolors']);
  });
});
