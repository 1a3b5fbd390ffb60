import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { expect } from 'chai';
import { filter, map, ReplaySubject, skip } from 'rxjs';
import { until } from '../support/apps.js';
import { docFiles } from '../support/doc-code.js';
import { freePort } from '../support/redis.js';

/** Shorter than nginx's own 60 s, which docs/nginx.conf leaves alone. */
export const READ_TIMEOUT_MS = 8000;

function start(command, args, env, output) {
  const child = spawn(command, args, { env: { ...process.env, ...env } });
  const lines = [];
  const lines$ = new ReplaySubject<string>();
  createInterface(child[output]).on('line', (line) => (lines.push(line), lines$.next(line)));
  const exited = once(child, 'close');
  exited.then(
    () => lines$.error(new Error(`${command} has exited:\n${lines.join('\n')}`)),
    (error) => lines$.error(new Error(`Could not start ${command}: ${error.message}`)),
  );
  const signal = (name) => (child.kill(name), exited);
  return { child, lines, lines$, exited, signal };
}

export async function startReplica(name, port = 0, moreEnv = {}) {
  const docCode = pathToFileURL(docFiles.find((path) => /deploying.serve\.ts$/.test(path))).href;
  const args = ['--import=tsx', 'spec/deploy/replica.ts', name, docCode];
  const env = { HOST: '127.0.0.1', PORT: port, ...moreEnv };
  const { child, lines, lines$, exited, signal } = start(process.execPath, args, env, 'stdout');
  child.stderr.pipe(process.stderr);
  const [, url] = ((await until(lines$)) as string).split(' ');
  const isEvent = (line) => line.startsWith('{');
  return {
    name,
    url,
    port: Number(new URL(url).port),
    lines,
    exited,
    signal,
    hasExited: () => child.exitCode !== null || child.signalCode !== null,
    release: () => child.kill('SIGUSR2'),
    events: () => lines.filter(isEvent).map((line) => JSON.parse(line)),
    /** The first such event from now on. */
    next: (type, actionName): Promise<any> =>
      until(
        lines$.pipe(
          skip(lines.length),
          filter(isEvent),
          map((line) => JSON.parse(line)),
        ),
        (event) => event.type === type && event.actionName === actionName,
      ),
    runsOf: (actionName) =>
      lines
        .filter(isEvent)
        .map((line) => JSON.parse(line))
        .filter((event) => event.type === 'started' && event.actionName === actionName).length,
  };
}

/** Runs docs/nginx.conf with other addresses. With two replicas, it routes as the file says to without Redis. */
export async function startNginx([first, second, third = undefined]) {
  const address = `127.0.0.1:${await freePort()}`;
  const addresses = {
    'listen 8080;': `listen ${address};`,
    'server 127.0.0.1:3001 ': `server 127.0.0.1:${first.port} `,
    'server 127.0.0.1:3002 ': `server 127.0.0.1:${second.port} `,
    'server 127.0.0.1:3003 max_fails=0;': third
      ? `server 127.0.0.1:${third.port} max_fails=0;`
      : '',
    '# hash ': third ? '# hash ' : 'hash ',
  };
  let settings = readFileSync('docs/nginx.conf', 'utf8');
  for (const [documented, actual] of Object.entries(addresses)) {
    expect(settings).to.include(documented);
    settings = settings.replace(documented, actual);
  }

  const prefix = mkdtempSync(join(tmpdir(), 'nginx-'));
  // Started by root, its workers run as nobody.
  chmodSync(prefix, 0o755);
  writeFileSync(join(prefix, 'mcp.conf'), settings);
  const tempPaths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];
  writeFileSync(
    join(prefix, 'nginx.conf'),
    `daemon off;
    pid nginx.pid;
    error_log stderr notice;
    events {}
    http {
      access_log off;
      ${tempPaths.map((kind) => `${kind}_temp_path ${kind};`).join('\n')}
      proxy_read_timeout ${READ_TIMEOUT_MS}ms;
      include mcp.conf;
    }`,
  );
  const env = { PATH: `${process.env.PATH}${delimiter}/usr/sbin` };
  const nginx = start('nginx', ['-p', prefix, '-c', 'nginx.conf', '-e', 'stderr'], env, 'stderr');
  const stop = () => nginx.signal('SIGTERM').finally(() => rmSync(prefix, { recursive: true }));
  await until(nginx.lines$, (line) => line.includes('start worker process'));
  return { url: `http://${address}/mcp`, stop };
}
