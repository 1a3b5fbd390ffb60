import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect } from 'chai';
import { blocksOf } from '../support/doc-code.js';
import { manifest, pack } from '../support/packed.js';
import { emptyProject, ENTRIES, tested } from './project.js';

const FRAMEWORK_ENTRIES = ['tesseron-rx/angular', 'tesseron-rx/nest', 'tesseron-rx/react'];
const PLAIN_ENTRIES = ENTRIES.filter((entry) => !FRAMEWORK_ENTRIES.includes(entry));

// The git install takes the last commit, not the working tree.
const SOURCES = {
  'a tarball': (folder) => pack(folder).tarball,
  'a git URL': () => `git+${pathToFileURL('.').href}`,
};

for (const [source, locate] of Object.entries(SOURCES)) {
  describe(`the package, installed from ${source}`, () => {
    let project, installed;
    const command = (...args) => project.run('npx', '--no-install', 'tesseron-rx', ...args);

    function itLoads(entries) {
      it('gives the same modules to import and to require, without a warning', () => {
        const script = `for (const entry of ${JSON.stringify(entries)}) {
          const required = require(entry);
          import(entry).then((imported) => {
            const names = Object.keys(imported);
            if (names.length > 0 && names.every((name) => imported[name] === required[name]))
              console.log(entry);
          });
        }`;
        const { stdout, stderr } = project.run(process.execPath, '-e', script);
        expect(stdout.trim().split('\n')).to.have.members(entries);
        expect(stderr).to.equal('');
      });

      it('has types for both', () => {
        const exports = entries.map((entry, index) => `export * as entry${index} from '${entry}';`);
        const files = ['entries.mts', 'entries.cts'];
        for (const name of files) project.save(name, exports.join('\n'));
        const tsc = [resolve('node_modules/typescript/bin/tsc'), '--strict', '--noEmit'];
        const options = ['--types', 'node', '--module', 'nodenext'];
        expect(project.run(process.execPath, ...tsc, ...options, ...files).stdout).to.equal('');
      });
    }

    before(() => {
      project = emptyProject();
      installed = project.install(locate(project.cwd), ...tested('rxjs', 'zod', '@types/node'));
    });

    describe('in a project with no framework', () => {
      it('names the command that installs an optional peer', () => {
        const script = `
    import { mcpClient } from 'tesseron-rx/client';
    import { redisBackplane } from 'tesseron-rx/redis';
    try { redisBackplane('redis://127.0.0.1:1'); } catch (error) { console.log(error.message); }
    mcpClient('http://127.0.0.1:1').call$('any').subscribe({ error: (error) => console.log(error.message) });`;
        project.save('peers.mjs', script);
        expect(project.run(process.execPath, 'peers.mjs').stdout)
          .to.include('npm install ioredis bullmq rate-limiter-flexible redis-semaphore')
          .and.include('npm install @modelcontextprotocol/client');
      });

      it('brings no optional peer, and no warning', () => {
        const { packages } = JSON.parse(
          readFileSync(join(project.cwd, 'package-lock.json'), 'utf8'),
        );
        const optional = Object.keys(packages).filter((path) =>
          /angular|nestjs|opentelemetry|modelcontextprotocol|react|redis|bullmq/.test(path),
        );
        // The API does nothing until a provider is registered.
        expect(optional).to.deep.equal(['node_modules/@opentelemetry/api']);
        expect(installed.stderr).to.equal('');
      });

      itLoads(PLAIN_ENTRIES);

      it('has its command', () => {
        expect(command('--version')).to.deep.equal({ stdout: `${manifest.version}\n`, stderr: '' });
      });

      it("runs the README's app for the terminal and for an agent, without a warning", async () => {
        const { cwd, env } = project;
        const [appCode, mainCode] = blocksOf('README.md', 'ts');
        project.save('app.ts', appCode);
        project.save('main.ts', mainCode);
        const args = ['--import', import.meta.resolve('tsx'), 'main.ts'];
        const app = spawn(process.execPath, args, { cwd, env });
        const [{ mcpServers }] = blocksOf('docs/agents.md', 'json').map((block) =>
          JSON.parse(block),
        );
        const gateway = new StdioClientTransport({
          ...mcpServers.tesseron,
          cwd,
          env: { ...env, ...mcpServers.tesseron.env },
          stderr: 'pipe',
        });
        let warnings = '';
        for (const { stderr } of [app, gateway]) stderr.on('data', (text) => (warnings += text));
        const nextCode = async () =>
          String(await once(app.stdout, 'data'))
            .trim()
            .slice(-7);
        const client = new Client({ name: 'user', version: '1.0.0' });
        try {
          await nextCode();
          const freshCode = nextCode();
          const { stdout } = command('call', 'todo', 'importTodos', 'items=Milk', 'items=Eggs');
          expect(stdout).to.equal('2\n');
          const code = await freshCode;
          await client.connect(gateway);
          await client.callTool({ name: 'tesseron__claim_session', arguments: { code } });
          const { content } = await client.callTool({
            name: 'todo__importTodos',
            arguments: { items: ['Milk'] },
          });
          expect(content).to.deep.equal([{ type: 'text', text: '1' }]);
          expect(warnings).to.equal('');
        } finally {
          app.kill();
          await client.close();
        }
      });

      it('serves a call over HTTP, without a warning', () => {
        const script = `
          import { action, createApp } from 'tesseron-rx';
          import { serveHttp } from 'tesseron-rx/mcp';
          import { Client, StreamableHTTPClientTransport } from '${import.meta.resolve('@modelcontextprotocol/client')}';

          const app = createApp({ id: 'shop', name: 'Shop' });
          app.register(action({ name: 'ping', handler: () => 'pong' }));
          serveHttp(app, { port: 0 }).subscribe(async ({ url }) => {
            const client = new Client({ name: 'user', version: '1.0.0' });
            await client.connect(new StreamableHTTPClientTransport(new URL(url)));
            console.log((await client.callTool({ name: 'ping' })).content[0].text);
            process.exit();
          });`;
        project.save('serve.mjs', script);
        expect(project.run(process.execPath, 'serve.mjs')).to.deep.equal({
          stdout: 'pong\n',
          stderr: '',
        });
      });
    });

    describe('beside Angular, Nest and React', () => {
      before(() => {
        const angular = ['core', 'common', 'forms'].map((name) => `@angular/${name}`);
        project.install(...tested(...angular, '@nestjs/common', '@nestjs/core', 'react'));
      });

      itLoads(FRAMEWORK_ENTRIES);
    });
  });
}
