import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect } from 'chai';
import { bundled } from '../support/bundled.js';
import { afterTest, scratchDir } from '../support/cleanup.js';
import { instancesIn } from '../support/mcp-clients.js';
import { manifestsIn } from '../support/sockets.js';

describe('the todo sample, as a process', () => {
  it('shows its claim code, and leaves no manifest after Ctrl-C', async () => {
    const home = scratchDir();
    const sample = spawn(process.execPath, [bundled('samples/todo/main.ts')], {
      env: { HOME: home, USERPROFILE: home },
    });
    afterTest(() => sample.kill());
    const shown = String(await once(sample.stdout, 'data'));
    expect(shown).to.include(manifestsIn(instancesIn(home))[0].hostMintedClaim.code);
    sample.kill('SIGINT');
    expect([await once(sample, 'exit'), manifestsIn(instancesIn(home))]).to.deep.equal([
      [0, null],
      [],
    ]);
  });
});
