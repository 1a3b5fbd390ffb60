import { expect } from 'chai';
import { build } from 'esbuild';

/** What is left of the entry in a bundle that uses these names. */
async function bundleOf(names) {
  const { metafile } = await build({
    stdin: { contents: `export ${names} from './lib/angular/index.ts'`, resolveDir: '.' },
    bundle: true,
    format: 'esm',
    external: ['@angular/*'],
    metafile: true,
    write: false,
  });
  const [{ inputs, imports }] = Object.values(metafile.outputs);
  const files = Object.keys(inputs).filter((path) => inputs[path].bytesInOutput > 0);
  return {
    packages: [...new Set(imports.map(({ path }) => path))],
    folders: ['browser', 'panel', 'webmcp'].filter((folder) =>
      files.some((path) => path.startsWith(`lib/${folder}/`)),
    ),
  };
}

describe('tesseron-rx/angular', () => {
  it('loads no part of Angular but its core', async () => {
    expect((await bundleOf('*')).packages).to.deep.equal(['@angular/core']);
  });

  for (const [feature, folder] of [
    ['withBridge', 'browser'],
    ['withPanel', 'panel'],
    ['withWebMcp', 'webmcp'],
  ])
    it(`brings lib/${folder} into a bundle only with ${feature}`, async () => {
      const { folders } = await bundleOf(`{ provideTesseron, expose, ${feature} }`);
      expect(folders).to.deep.equal([folder]);
    });
});
