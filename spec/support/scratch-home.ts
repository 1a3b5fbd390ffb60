// Loaded before every spec, so that no test can reach the real ~/.tesseron.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const home = mkdtempSync(join(tmpdir(), 'tesseron-spec-'));
process.env.HOME = process.env.USERPROFILE = home;
process.on('exit', () => rmSync(home, { recursive: true, force: true }));
