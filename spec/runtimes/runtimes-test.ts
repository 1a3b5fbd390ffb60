import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from 'chai';
import { buildSync } from 'esbuild';
import { noop } from 'rxjs';
import { CLIENTS, connect } from '../mcp/support.js';
import { scratchDir } from '../support/cleanup.js';
import { freePort } from '../support/redis.js';

const WORKERD_SETTINGS = (port) => `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  services = [(name = "main", worker = (modules = [(name = "worker", esModule = embed "worker.js")], compatibilityDate = "2026-12-01"))],
  sockets = [(name = "http", address = "127.0.0.1:${port}", http = (), service = "main")]
);`;

/** Each gives the arguments that serve `worker.js` on a port, and may write a file for that. */
const RUNTIMES = {
  bun(folder, port) {
    writeFileSync(
      join(folder, 'main.js'),
      `import worker from './worker.js'; Bun.serve({ hostname: '127.0.0.1', port: ${port}, fetch: worker.fetch });`,
    );
    return ['main.js'];
  },
  deno: (_, port) => ['serve', '--host', '127.0.0.1', '--port', port, 'worker.js'],
  workerd(folder, port) {
    writeFileSync(join(folder, 'workerd.capnp'), WORKERD_SETTINGS(port));
    return ['serve', 'workerd.capnp'];
  },
};

for (const [name, argumentsFor] of Object.entries(RUNTIMES))
  describe(`mcpHandler on ${name}`, () => {
    let child, url;

    before(async () => {
      const [folder, port] = [scratchDir(), await freePort()];
      // For a browser, so that an import of one of Node's modules fails the build.
      buildSync({
        entryPoints: ['spec/runtimes/worker.ts'],
        outdir: folder,
        bundle: true,
        format: 'esm',
        platform: 'browser',
      });
      const env = { ...process.env, DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' };
      child = spawn(resolve('spec/runtimes/node_modules/.bin', name), argumentsFor(folder, port), {
        cwd: folder,
        env,
        stdio: ['ignore', 'ignore', 'inherit'],
        detached: true,
      });
      url = `http://127.0.0.1:${port}/mcp`;
      while (!(await fetch(url).catch(noop)))
        expect(child.exitCode, `${name} has exited`).to.equal(null);
    });
    after(() => process.kill(-child.pid, 'SIGKILL'));

    for (const kind of CLIENTS)
      it(`serves ${kind} a call and a question`, async () => {
        const agent = await connect(kind, url);
        agent.onElicit = () => ({ action: 'accept', content: {} });
        expect([await agent.text('double', { n: '2' }), await agent.text('ask')]).to.deep.equal([
          '{"doubled":4}',
          'true',
        ]);
      });
  });
