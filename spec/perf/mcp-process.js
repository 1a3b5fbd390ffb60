// MCP servers as their clients start them, each with a home of its own.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

const pathOf = (script) => fileURLToPath(new URL(script, import.meta.url));

export const GATEWAY = [pathOf('../../dist/cli/main.js'), 'gateway', '--trust', 'bench'];
export const DIRECT = [pathOf('direct-mcp-server.js')];

export function scratchHome() {
  const home = mkdtempSync(join(tmpdir(), 'tesseron-bench-'));
  const manifestDir = join(home, '.tesseron', 'instances');
  mkdirSync(manifestDir, { recursive: true });
  return { home, manifestDir, remove: () => rmSync(home, { recursive: true }) };
}

/** Resolves once the server has answered `initialize`. */
export async function connect(args, { home }) {
  const client = new Client({ name: 'bench', version: '1.0.0' });
  const env = { HOME: home, USERPROFILE: home };
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, env, stderr: 'ignore' }),
  );
  return client;
}
