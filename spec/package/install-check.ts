import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect } from 'chai';
import { blocksOf } from '../support/doc-code.js';

const { exports, devDependencies, version } = JSON.parse(readFileSync('package.json', 'utf8'));
const ENTRIES = Object.keys(exports)
  .filter((path) => !path.endsWith('.json'))
  .map((path) => `tesseron-rx${path.slice(1)}`);

const run = (command, args, options = {}) =>
  execFileSync(command, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'], ...options });

// The git install takes the last commit, not the working tree.
const SOURCES = {
  'a tarball': (folder) =>
    join(folder, run('npm', ['pack', '--silent', '--pack-destination', folder]).trim()),
  'a git URL': () => `git+${pathToFileURL('.').href}`,
};

for (const [source, locate] of Object.entries(SOURCES)) {
  describe(`the package, installed from ${source}`, () => {
    let cwd, env;
    const inProject = (command, ...args) => run(command, args, { cwd, env });

    before(() => {
      cwd = mkdtempSync(join(tmpdir(), 'tesseron-user-'));
      env = {
        PATH: process.env.PATH,
        HOME: join(cwd, 'home'),
        USERPROFILE: join(cwd, 'home'),
        npm_config_update_notifier: 'false',
      };
      mkdirSync(env.HOME);
      writeFileSync(join(cwd, 'package.json'), '{ "private": true }');
      const others = ['rxjs', '@types/node'].map((name) => `${name}@${devDependencies[name]}`);
      run('npm', ['install', '--no-audit', '--no-fund', locate(cwd), 'zod@4', ...others], { cwd });
      const [app, main] = blocksOf('README.md', 'ts');
      writeFileSync(join(cwd, 'app.ts'), app);
      writeFileSync(join(cwd, 'main.ts'), main);
    });

    after(() => rmSync(cwd, { recursive: true }));

    it('gives the same modules to import and to require', () => {
      const script = `Promise.all(${JSON.stringify(ENTRIES)}.map(async (entry) => {
        const [imported, required] = [await import(entry), require(entry)];
        return Object.keys(imported).length > 0 && Object.keys(imported).every((name) => imported[name] === required[name]);
      })).then((same) => console.log(JSON.stringify(same)))`;
      expect(JSON.parse(inProject(process.execPath, '-e', script))).to.deep.equal(
        ENTRIES.map(() => true),
      );
    });

    it('has types for both, and for a bundler', () => {
      const imports = ENTRIES.map(
        (entry, index) => `export * as entry${index} from '${entry}';`,
      ).join('\n');
      for (const name of ['entries.mts', 'entries.cts']) writeFileSync(join(cwd, name), imports);
      const tsc = [
        resolve('node_modules/typescript/bin/tsc'),
        '--strict',
        '--noEmit',
        '--types',
        'node',
        'main.ts',
        'entries.mts',
      ];
      expect(inProject(process.execPath, ...tsc, 'entries.cts', '--module', 'nodenext')).to.equal(
        '',
      );
      expect(inProject(process.execPath, ...tsc, '--module', 'preserve')).to.equal('');
    });

    it("runs the README's app for the terminal, and for an MCP client with the README's settings", async () => {
      expect(inProject('npx', '--no-install', 'tesseron-rx', '--version').trim()).to.equal(version);
      const app = spawn(process.execPath, ['--import', import.meta.resolve('tsx'), 'main.ts'], {
        cwd,
        env,
        stdio: ['ignore', 'pipe', 'inherit'],
      });
      const nextCode = async () =>
        String(await once(app.stdout, 'data'))
          .trim()
          .slice(-7);
      const client = new Client({ name: 'user', version: '1.0.0' });
      try {
        await nextCode();
        const freshCode = nextCode();
        expect(
          inProject(
            'npx',
            '--no-install',
            'tesseron-rx',
            'call',
            'todo',
            'importTodos',
            '{"items":["Milk","Eggs"]}',
          ),
        ).to.equal('2\n');
        const code = await freshCode;
        const [{ mcpServers }, { servers }] = blocksOf('README.md', 'json').map((block) =>
          JSON.parse(block),
        );
        expect(servers.tesseron).to.deep.include(mcpServers.tesseron);
        await client.connect(new StdioClientTransport({ ...mcpServers.tesseron, cwd, env }));
        await client.callTool({ name: 'tesseron__claim_session', arguments: { code } });
        const { content } = await client.callTool({
          name: 'todo__importTodos',
          arguments: { items: ['Milk'] },
        });
        expect(content).to.deep.equal([{ type: 'text', text: '1' }]);
      } finally {
        app.kill();
        await client.close();
      }
    });
  });
}
