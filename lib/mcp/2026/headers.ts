import { recordOf } from '../../protocol/json-values.js';
import { DECIMAL } from '../../schema/values/numerals.js';
import { paramHeadersOf } from '../../tools/listing/param-headers.js';
import { binaryToBytes, utf8TextOf } from '../../util/bytes.js';
import { MODERN_REVISION } from '../client-facts.js';
import { McpCode, McpError } from '../errors.js';
import { META, type McpRequest } from '../messages.js';
import type { Requester } from '../requester.js';

type Header = (name: string) => string | undefined;

/** The parameter that `Mcp-Name` repeats, for proxies that route by it. */
const NAMED_BY = new Map([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
  ['tasks/get', 'taskId'],
  ['tasks/update', 'taskId'],
  ['tasks/cancel', 'taskId'],
]);

const mismatch = (name: string): McpError =>
  new McpError(
    McpCode.HeaderMismatch,
    `The ${name} header is missing, or disagrees with the body`,
    { status: 400 },
  );

/** A value that is no plain ASCII travels as `=?base64?…?=`. One that is broken equals no text. */
function decoded(value: string | undefined): string | null | undefined {
  if (value === undefined) return undefined;
  const base64 = /^=\?base64\?(.*)\?=$/.exec(value)?.[1];
  if (base64 === undefined) return /^[\t -~]*$/.test(value) ? value : null;
  const isWhole = base64.length % 4 === 0 && /^[a-z\d+/]*={0,2}$/i.test(base64);
  return (isWhole ? utf8TextOf(binaryToBytes(atob(base64))) : undefined) ?? null;
}

/** A proxy acts on the headers and the server on the body, so the two have to agree. */
export function checkHeaders(header: Header, { method, params, meta }: McpRequest): void {
  const revision = meta[META.revision];
  if (header('mcp-protocol-version') !== revision) throw mismatch('MCP-Protocol-Version');
  // The headers of a later revision are not ours to judge.
  if (revision !== MODERN_REVISION) return;
  if (header('mcp-method') !== method) throw mismatch('Mcp-Method');
  const name = params[NAMED_BY.get(method) ?? ''];
  if (NAMED_BY.has(method) && typeof name === 'string' && decoded(header('mcp-name')) !== name)
    throw mismatch('Mcp-Name');
}

function agrees(sent: string | null | undefined, argument: unknown): boolean {
  if (typeof argument === 'number')
    return !!sent && DECIMAL.test(sent) && Number(sent) === argument;
  if (typeof argument === 'string' || typeof argument === 'boolean')
    return sent === String(argument);
  return sent === undefined;
}

/** Checks the headers of the arguments that a tool's schema marks with `x-mcp-header`. */
export function checkParamHeaders({
  request: { method, params },
  connection: { http },
  server,
  apps,
}: Requester): void {
  const tool =
    http &&
    method === 'tools/call' &&
    typeof params.name === 'string' &&
    server.tools.find(apps, params.name)?.tool;
  if (!tool) return;
  for (const { name, path } of paramHeadersOf(tool.inputSchema)) {
    const argument = path.reduce((parent, key) => recordOf(parent)[key], params.arguments);
    if (!agrees(decoded(http.header(`mcp-param-${name}`)), argument))
      throw mismatch(`Mcp-Param-${name}`);
  }
}
