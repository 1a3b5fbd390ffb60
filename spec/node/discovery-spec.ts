import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { expect } from 'chai';
import { firstValueFrom, noop } from 'rxjs';
import sinon from 'sinon';
import { dial$ } from '../../lib/node/sockets/dial.js';
import { folderChanges$, readManifests, runningHosts } from '../../lib/node/manifests/discovery.js';
import { DEFAULT_LIMITS } from '../../lib/protocol/limits.js';
import { appOf, failureOf, until } from '../support/apps.js';
import { startBridge } from '../support/bridges.js';
import { afterTest, scratchDir } from '../support/cleanup.js';
import { startHost } from '../support/sockets.js';

const manifest = (fields) => ({
  version: 2,
  instanceId: 'inst',
  transport: { kind: 'uds', path: '/none' },
  ...fields,
});

describe('reading manifests', () => {
  async function found(files) {
    const folder = scratchDir();
    const warnings = [];
    for (const [name, content] of Object.entries(files)) {
      if (content === null) mkdirSync(join(folder, name));
      else
        writeFileSync(
          join(folder, name),
          typeof content === 'string' ? content : JSON.stringify(content),
        );
    }
    const names = (await runningHosts(folder, (error: any) => warnings.push(error.message))).map(
      ({ appName }) => appName,
    );
    return { names, warnings, left: readdirSync(folder) };
  }

  it('deletes one whose process is gone, and trusts one with no pid', async () => {
    const { pid } = spawnSync(process.execPath, ['-e', '']);
    const files = {
      'dead.json': manifest({ pid }),
      'new.json': manifest({ appName: 'New', addedAt: 2 }),
      'old.json': manifest({ appName: 'Old', addedAt: 1, pid: process.pid }),
    };
    expect(await found(files)).to.deep.equal({
      names: ['Old', 'New'],
      warnings: [],
      left: ['new.json', 'old.json'],
    });
  });

  it('reads one saved with a byte order mark and CRLF', async () => {
    const text = `\uFEFF${JSON.stringify(manifest({ appName: 'Café' }), null, 2).replaceAll('\n', '\r\n')}`;
    expect((await found({ 'a.json': text })).names).to.deep.equal(['Café']);
  });

  it('skips a malformed one, says why, and leaves it be', async () => {
    const { names, warnings, left } = await found({
      'a.json': '{',
      'b.json': manifest({ pid: -1 }),
      'c.json': null,
      'd.json': manifest({ appName: 'Good' }),
    });
    expect([names, left.length]).to.deep.equal([['Good'], 4]);
    expect(warnings.map((warning) => warning.split('json: ')[1])).to.deep.equal([
      'it is not JSON in UTF-8',
      'pid is not valid',
      'it is not a file of at most 1 MiB',
    ]);
  });

  it('parses a file, and warns of it, again only once it has changed', () => {
    const folder = scratchDir();
    const warn = sinon.spy();
    writeFileSync(join(folder, 'a.json'), JSON.stringify(manifest({ appName: 'Old' })));
    writeFileSync(join(folder, 'b.json'), '{');
    const [first] = readManifests(folder, warn);
    expect(readManifests(folder, warn)[0]).to.equal(first);
    writeFileSync(join(folder, 'a.json'), JSON.stringify(manifest({ appName: 'Newer' })));
    expect([readManifests(folder, warn)[0].appName, warn.callCount]).to.deep.equal(['Newer', 1]);
  });

  it('announces a host whose pid cannot be seen, once its socket has answered', async () => {
    const { pid } = spawnSync(process.execPath, ['-e', '']);
    const { endpoint } = await startHost(appOf());
    const folder = scratchDir();
    writeFileSync(join(folder, 'a.json'), JSON.stringify(manifest({ pid, transport: endpoint })));
    await until(folderChanges$(folder), () => readManifests(folder, noop).length === 1);
    expect(readdirSync(folder)).to.deep.equal(['a.json']);
  });

  it('leaves for a day, unlisted, one of a container whose socket is out of reach', async () => {
    const folder = scratchDir();
    const text = JSON.stringify(manifest({ pid: process.pid, pidNamespace: 'pid:[1]' }));
    for (const name of ['new.json', 'old.json']) writeFileSync(join(folder, name), text);
    utimesSync(join(folder, 'old.json'), 0, new Date(Date.now() - 25 * 3_600_000));
    expect([await runningHosts(folder, noop), readdirSync(folder)]).to.deep.equal([
      [],
      ['new.json'],
    ]);
  });

  it('never tries the socket of a dead host off this machine', async () => {
    const { pid } = spawnSync(process.execPath, ['-e', '']);
    const dialer = sinon.stub(Socket.prototype, 'connect').throws(new Error('dialled'));
    afterTest(() => dialer.restore());
    const transport = { kind: 'ws', url: 'ws://192.0.2.1:81/' };
    const { left } = await found({ 'a.json': manifest({ pid, transport }) });
    expect([left, dialer.called]).to.deep.equal([[], false]);
  });

  it('finds none in a folder that does not exist', () => {
    expect(readManifests(join(scratchDir(), 'none'), expect.fail as any)).to.be.empty;
  });
});

describe('dialling', () => {
  async function dialled(url) {
    const dialer = sinon.stub(Socket.prototype, 'connect').throws(new Error('dialled'));
    afterTest(() => dialer.restore());
    const { message } = await failureOf(
      firstValueFrom(dial$(manifest({ transport: { kind: 'ws', url } }), DEFAULT_LIMITS, noop)),
    );
    dialer.restore();
    expect(message).to.match(dialer.called ? /^dialled/ : /only loopback/);
    return dialer.called;
  }

  it('reaches loopback, however it is written', async () => {
    for (const url of [
      'ws://127.0.0.1:1/',
      'ws://127.9.9.9:1/',
      'ws://LOCALHOST:1/',
      'ws://[::1]:1/',
    ])
      expect(await dialled(url), url).to.be.true;
  });

  it('names this gateway the same way on each connection', async () => {
    const bridge = await startBridge();
    const ids = [];
    bridge.server.on('upgrade', ({ headers }) => ids.push(headers['tesseron-gateway-id']));
    const dial = () =>
      firstValueFrom(
        dial$(manifest({ transport: { kind: 'ws', url: bridge.url } }), DEFAULT_LIMITS, noop),
      );
    for (const link of [await dial(), await dial()]) link.inbound$.subscribe().unsubscribe();
    expect(ids[0]).to.match(/^gw_/).and.equal(ids[1]);
  });

  it('reaches nothing else', async () => {
    for (const url of [
      'ws://192.0.2.1/',
      'ws://0.0.0.0/',
      'ws://127.0.0.1.example/',
      'ws://127.0.0.1@app.example/',
      'ws://[2001:db8::1]/',
      'ws+unix:///none',
      'http://127.0.0.1/',
    ]) {
      expect(await dialled(url), url).to.be.false;
    }
  });
});
