import {
  classifyInboundRequest,
  UnsupportedProtocolVersionError,
  type InboundLegacyRoute,
  type InboundModernRoute,
  type JSONRPCRequest,
} from '@modelcontextprotocol/server';
import { withoutUndefined } from '../../protocol/json-values.js';
import type { Incoming } from './exchange.js';
import type { Message } from './message.js';
import { Refusal } from './refusal.js';

export const MODERN_REVISION = '2026-07-28';

const HEADER_MISMATCH = -32020;
/** The parameter that `Mcp-Name` repeats, for proxies that route by it. */
const NAMED_BY = new Map([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
]);

/** Finds the era of a request, or refuses it as that era has it. */
export function routeOf(
  { method, header }: Incoming,
  body: Message | undefined,
): InboundLegacyRoute | InboundModernRoute {
  const route = classifyInboundRequest(
    withoutUndefined({
      httpMethod: method,
      protocolVersionHeader: header('mcp-protocol-version'),
      mcpMethodHeader: header('mcp-method'),
      body,
    }),
  );
  const id = body?.id;
  if (route.kind === 'reject') throw new Refusal(route.httpStatus, route.message, { ...route, id });
  if (route.kind === 'legacy') return route;
  const { revision: requested = 'unknown' } = route.classification;
  if (requested !== MODERN_REVISION) {
    const error = new UnsupportedProtocolVersionError({ supported: [MODERN_REVISION], requested });
    throw new Refusal(400, error.message, { code: error.code, data: error.data, id });
  }
  const wrong = route.messageKind === 'request' && wrongHeader(header, route.message);
  if (!wrong) return route;
  throw new Refusal(400, `The ${wrong} header is missing, or disagrees with the body`, {
    code: HEADER_MISMATCH,
    id,
  });
}

/** The SDK has compared the first two with the body, if they are there. */
function wrongHeader(
  header: Incoming['header'],
  { method, params }: JSONRPCRequest,
): string | undefined {
  if (!header('mcp-protocol-version')) return 'MCP-Protocol-Version';
  if (!header('mcp-method')) return 'Mcp-Method';
  const field = NAMED_BY.get(method);
  const name = field && params?.[field];
  return typeof name === 'string' && decoded(header('mcp-name')) !== name ? 'Mcp-Name' : undefined;
}

/** A value that is no plain ASCII travels as `=?base64?…?=`. */
const decoded = (value?: string): string | undefined =>
  value?.replace(/^=\?base64\?([\w+/]*=*)\?=$/, (_, base64: string) =>
    Buffer.from(base64, 'base64').toString(),
  );
