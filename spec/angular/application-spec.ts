import { spawnSync } from 'node:child_process';
import { expect } from 'chai';
import { bundle } from '../support/bundled.js';

// zone.js and Angular's DOM for servers both replace globals, so each mode gets its own process.
describe('a real Angular application', () => {
  let suites;
  before(() => (suites = bundle('spec/angular/suites.ts')));

  for (const mode of ['zoneless', 'zone.js'])
    it(`passes the suites in spec/angular, ${mode}`, () => {
      const mocha = [
        'node_modules/mocha/bin/mocha.js',
        '--no-config',
        '--exit',
        '-t',
        '20000',
        '-R',
        'dot',
      ];
      const { status, stdout, stderr } = spawnSync(process.execPath, [...mocha, suites], {
        env: { ...process.env, ANGULAR_MODE: mode },
        encoding: 'utf8',
      });
      expect(status, stdout + stderr).to.equal(0);
      expect(stdout).to.match(/\d\d passing/);
    }).timeout(180_000);
});
