import { cpSync, mkdirSync, readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { expect } from 'chai';
import { blocksOf } from '../support/doc-code.js';
import { pack } from '../support/packed.js';
import { emptyProject, tested } from './project.js';

const nest11 = (...names) => names.map((name) => `@nestjs/${name}@11`);

describe('Nest 11', () => {
  it('passes the specs that `npm test` runs on Nest 12', () => {
    // Inside the repository, so that every package but Nest is the repository's own.
    mkdirSync('.cache', { recursive: true });
    const project = emptyProject(resolve('.cache'));
    const platforms = ['platform-express', 'platform-fastify'];
    project.install(
      '--legacy-peer-deps',
      ...nest11('common', 'core', ...platforms),
      ...tested('@nestjs/throttler'),
    );
    const filter = (path) => basename(path) !== 'node_modules';
    const settings = ['package.json', 'tsconfig.json'];
    for (const path of [
      'lib',
      'spec',
      'samples/nest',
      'docs',
      'README.md',
      'CONTRIBUTING.md',
      ...settings,
    ])
      cpSync(path, join(project.cwd, path), { recursive: true, filter });

    const version = "require('@nestjs/core/package.json').version";
    expect(project.run(process.execPath, '-p', version).stdout).to.match(/^11\./);
    const spec = ['spec/nest/*-spec.ts', 'samples/nest/*-spec.ts'];
    const mocharc = JSON.parse(readFileSync('.mocharc.json', 'utf8'));
    project.save('.mocharc.json', JSON.stringify({ ...mocharc, spec }));
    const { stdout } = project.run(resolve('node_modules/.bin/mocha'));
    expect(stdout).to.match(/[1-9]\d* passing/);
  });

  describe("in a CommonJS project, with the manual's module", () => {
    let project;

    before(() => {
      project = emptyProject();
      project.install(
        pack(project.cwd).tarball,
        ...nest11('common', 'core', 'testing'),
        ...tested('rxjs', 'zod', '@types/node'),
        ...['typescript@5', 'jest@30', 'ts-jest@29', '@types/jest@30'],
      );
      const compilerOptions = {
        module: 'nodenext',
        target: 'es2023',
        strict: true,
        isolatedModules: true,
        experimentalDecorators: true,
        emitDecoratorMetadata: true,
        skipLibCheck: true,
        outDir: 'dist',
      };
      project.save('tsconfig.json', JSON.stringify({ compilerOptions }));
      for (const code of blocksOf('docs/nest.md', 'ts'))
        project.save(/^\/\/ (\S+)/.exec(code)[1], code);
    });

    it('compiles with tsc, and starts', () => {
      project.save(
        'main.ts',
        `import { testAgent } from 'tesseron-rx/testing';
        import { setUp } from './set-up';
        setUp().then(({ app, close }) => testAgent(app).read('orders://open').then(console.log).finally(close));`,
      );
      project.run('npx', '--no-install', 'tsc');
      expect(project.run(process.execPath, 'dist/main.js')).to.deep.equal({
        stdout: '[ 1, 2 ]\n',
        stderr: '',
      });
    });

    it("is tested by Jest, with the manual's settings, by hand and from a recording", () => {
      const settings = blocksOf('docs/testing.md', 'ts').find((code) =>
        code.includes('jest.config'),
      );
      project.save('jest.config.mjs', settings);
      project.save(
        'orders.spec.ts',
        `import { Test } from '@nestjs/testing';
        import { TESSERON_APP } from 'tesseron-rx/nest';
        import { testAgent } from 'tesseron-rx/testing';
        import { AppModule } from './app-module';

        it('keeps an order unless the user agrees', async () => {
          const nest = await Test.createTestingModule({ imports: [AppModule] }).compile();
          await nest.init();
          expect(await testAgent(nest.get(TESSERON_APP)).call('cancel', { id: 1 })).toBe('Kept');
          await nest.close();
        });`,
      );
      project.save(
        'record.cjs',
        `const { record } = require('tesseron-rx');
        const { testAgent } = require('tesseron-rx/testing');
        require('./dist/set-up').setUp().then(async ({ app, close }) => {
          record(app).subscribe((line) => console.log(line));
          const agent = testAgent(app, { onElicit: () => ({ action: 'accept' }) });
          for (const id of [1, 1]) await agent.call('cancel', { id }).catch(String);
          await agent.read('orders://open').finally(close);
        });`,
      );
      project.save('calls.jsonl', project.run(process.execPath, 'record.cjs').stdout);
      const written = project.run(
        'npx',
        '--no-install',
        'tesseron-rx',
        'marbles',
        'calls.jsonl',
        '--setup',
        'set-up.ts',
      );
      project.save('recorded.spec.ts', written.stdout);

      const { stderr } = project.run(
        'npx',
        '--no-install',
        'jest',
        'orders.spec.ts',
        'recorded.spec.ts',
      );
      expect(stderr).to.match(/Tests: +2 passed/);
    });
  });
});
