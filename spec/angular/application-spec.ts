import { spawnSync } from 'node:child_process';
import { expect } from 'chai';

// zone.js and Angular's DOM for servers both replace globals, so each mode gets its own process.
describe('a real Angular application', () => {
  for (const mode of ['zoneless', 'zone.js'])
    it(`passes the suites in spec/angular, ${mode}`, () => {
      const { status, stdout, stderr } = spawnSync(
        process.execPath,
        [
          ...['--import', 'tsx', '--no-experimental-require-module'],
          ...[
            'node_modules/mocha/bin/mocha.js',
            '--no-config',
            '--exit',
            '--timeout',
            '20000',
            '-R',
            'dot',
          ],
          ...['-r', 'spec/support/scratch-home.ts', '-r', 'spec/support/cleanup.ts'],
          ...['-r', 'spec/angular/load-angular.ts', 'spec/angular/*-suite.ts'],
        ],
        { env: { ...process.env, ANGULAR_MODE: mode }, encoding: 'utf8' },
      );
      expect(status, stdout + stderr).to.equal(0);
    }).timeout(180_000);
});
