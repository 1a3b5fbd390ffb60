import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { expect } from 'chai';
import { firstValueFrom, noop } from 'rxjs';
import sinon from 'sinon';
import { dial$ } from '../../lib/node/dial.js';
import { readManifests } from '../../lib/node/discovery.js';
import { DEFAULT_LIMITS } from '../../lib/protocol/limits.js';
import { failureOf } from '../support/apps.js';
import { afterTest, scratchDir } from '../support/cleanup.js';

const manifest = (fields) => ({
  version: 2,
  instanceId: 'inst',
  transport: { kind: 'uds', path: '/none' },
  ...fields,
});

describe('reading manifests', () => {
  function found(files) {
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
    const names = readManifests(folder, (error: any) => warnings.push(error.message)).map(
      ({ appName }) => appName,
    );
    return { names, warnings, left: readdirSync(folder) };
  }

  it('deletes one whose process is gone, and trusts one with no pid', () => {
    const { pid } = spawnSync(process.execPath, ['-e', '']);
    const files = {
      'dead.json': manifest({ pid }),
      'new.json': manifest({ appName: 'New', addedAt: 2 }),
      'old.json': manifest({ appName: 'Old', addedAt: 1, pid: process.pid }),
    };
    expect(found(files)).to.deep.equal({
      names: ['Old', 'New'],
      warnings: [],
      left: ['new.json', 'old.json'],
    });
  });

  it('reads one saved with a byte order mark and CRLF', () => {
    const text = `\uFEFF${JSON.stringify(manifest({ appName: 'Café' }), null, 2).replaceAll('\n', '\r\n')}`;
    expect(found({ 'a.json': text }).names).to.deep.equal(['Café']);
  });

  it('skips a malformed one, says why, and leaves it be', () => {
    const { names, warnings, left } = found({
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
