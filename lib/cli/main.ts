#!/usr/bin/env node
import { Command, InvalidArgumentError } from 'commander';
import { VERSION } from '../node/version.js';
import { isAppId } from '../protocol/app-id.js';
import type { CallFlags } from './call/call.js';
import type { MarblesOptions } from './marbles.js';
import type { ServerOptions } from './mcp-server.js';
import { tellError } from './terminal.js';

function appIds(typed: string, earlier: string[] = []): string[] {
  const id = typed.trim().toLowerCase();
  if (!isAppId(id))
    throw new InvalidArgumentError(
      'An app id is letters, digits and "_", and starts with a letter.',
    );
  return [...earlier, id];
}

function portNumber(typed: string): number {
  if (!/^\d+$/.test(typed.trim()) || Number(typed) > 65535)
    throw new InvalidArgumentError('A port is a number from 0 to 65535.');
  return Number(typed);
}

const TARGET = "the app's id, name or instance id, or an MCP server's URL";
const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];
const HEADER = [
  '--header <header>',
  "send 'Name: value' to an MCP server (repeatable)",
  repeated,
] as const;

const program = new Command('tesseron-rx')
  .description('Connects running Tesseron apps to AI agents, and to this terminal.')
  .version(VERSION)
  .showHelpAfterError();

// Each command loads only its own code, so that none waits for another's libraries.
program
  .command('gateway')
  .description('serve the running apps to an MCP client, on stdio')
  .option(
    '--trust <app-id>',
    'claim this app without a code whenever it appears (repeatable)',
    appIds,
  )
  .option('--record <file>', 'write a recording of every call and read')
  .action(async (options: { trust?: string[]; record?: string }) =>
    (await import('./gateway.js')).gateway(options),
  );

program
  .command('ls')
  .description("list the running apps, or one app's actions and resources")
  .argument('[app]', "the app's id, name or instance id")
  .action(async (app?: string) => {
    const { listApps, listOffers } = await import('./ls.js');
    return app === undefined ? listApps() : listOffers(app);
  });

program
  .command('call')
  .description('call an action, and print its output as JSON')
  .argument('<app>', TARGET)
  .argument('<action>', "the action's name")
  .argument('[input...]', 'key=value fields, or one JSON text, or - for JSON on stdin')
  .option(...HEADER)
  .option('--frames', 'print each frame, with its time')
  .option('--record <file>', 'write a recording of the call')
  .action(async (app: string, action: string, input: string[], options: CallFlags) =>
    (await import('./call/call.js')).call(app, action, input, options),
  );

program
  .command('read')
  .description("print a resource's value as JSON")
  .argument('<app>', TARGET)
  .argument('<resource>', "the resource's name")
  .option(...HEADER)
  .action(async (app: string, resource: string, options: ServerOptions) =>
    (await import('./watch.js')).read(app, resource, options),
  );

program
  .command('watch')
  .description('print each value of a resource as one line of JSON')
  .argument('<app>', TARGET)
  .argument('<resource>', "the resource's name")
  .option(...HEADER)
  .action(async (app: string, resource: string, options: ServerOptions) =>
    (await import('./watch.js')).watch(app, resource, options),
  );

program
  .command('marbles')
  .description('draw a recording, or print a test that replays it')
  .argument('<file>', 'a recording, from --record or record()')
  .option(
    '--test <module>',
    "print a mocha spec for this module's `app`. To write it, the command keeps that app's " +
      'calls and runs each once, so their side effects happen',
  )
  .option(
    '--setup <module>',
    'print a Vitest or Jest spec, to save beside this module, whose `setUp()` starts an Angular or a Nest app. It runs nothing',
  )
  .action(async (file: string, options: MarblesOptions) =>
    (await import('./marbles.js')).marbles(file, options),
  );

program
  .command('bridge')
  .description("relay browser tabs to gateways, behind a dev server's proxy")
  .requiredOption('--port <number>', 'the port to listen on, on 127.0.0.1', portNumber)
  .option('--allow-origin <origin>', 'also accept pages of this origin (repeatable)', repeated)
  .action(async (options: { port: number; allowOrigin?: string[] }) =>
    (await import('./bridge.js')).bridge(options),
  );

// A reader such as `head` may leave before the output ends.
process.stdout.on('error', (error: NodeJS.ErrnoException) =>
  process.exit(error.code === 'EPIPE' ? 0 : 1),
);

// Nobody is left to tell, and the command's own work does not need stderr.
process.stderr.on('error', () => undefined);

program.parseAsync().catch((error: unknown) => {
  tellError(error);
  process.exitCode ||= 1;
});
