import { existsSync } from 'node:fs';
import { isAbsolute, parse, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { internalsOf, type App } from '../../core/app/app.js';
import { messageOf } from '../../protocol/message-of.js';
import type { Recording } from '../recording/read-recording.js';
import { tellError, warn } from '../terminal.js';
import { writeSpec, writeSpecWithSetUp } from './write-spec.js';

const OTHER_WAY = 'For an Angular or a Nest app, use --setup in place of --test.';

function ensureFile(path: string): void {
  if (!existsSync(path)) throw new Error(`Cannot load ${path}: there is no such file`);
}

async function importApp(path: string): Promise<App> {
  ensureFile(path);
  const loaded = (await import(pathToFileURL(resolve(path)).href).catch((cause: unknown) => {
    const typeScript = /\.[cm]?tsx?$/.test(path)
      ? ' For TypeScript, set NODE_OPTIONS=--import=tsx.'
      : '';
    const advice = `.${typeScript} ${OTHER_WAY}`;
    throw new Error(`Cannot load ${path}: ${messageOf(cause)}${advice}`, { cause });
  })) as { app: App };
  try {
    internalsOf(loaded.app);
    return loaded.app;
  } catch (cause) {
    const names = Object.keys(loaded).join(', ') || 'nothing';
    throw new Error(
      `${path} must export an \`app\` made by createApp(). It exports ${names}. ${OTHER_WAY}`,
      {
        cause,
      },
    );
  }
}

/** How a spec that is saved in the current folder imports a file. */
function specifierOf(path: string): string {
  if (isAbsolute(path)) return pathToFileURL(path).href;
  const url = path.split(sep).join('/').replace(/[%#?]/g, encodeURIComponent);
  return /^\.\.?\//.test(url) ? url : `./${url}`;
}

/** The spec is to be saved beside the module, whose compiler resolves a name with no extension. */
export function printTestWithSetUp(recording: Recording, path: string): void {
  ensureFile(path);
  process.stdout.write(writeSpecWithSetUp(recording, `./${parse(path).name}`, warn));
}

/** Prints the spec, and ends the process, which the app's timers or sockets would keep alive. */
export async function printTest(recording: Recording, path: string): Promise<never> {
  const { stdout, stderr } = process;
  const write = stdout.write.bind(stdout);
  // What the app prints is no part of the spec.
  stdout.write = stderr.write.bind(stderr);
  try {
    const spec = await writeSpec(recording, await importApp(path), specifierOf(path), warn);
    await new Promise((written) => write(spec, written));
  } catch (error) {
    tellError(error);
    process.exitCode = 1;
  }
  await new Promise((written) => stderr.write('', written));
  return process.exit();
}
