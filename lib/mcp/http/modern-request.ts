import {
  PerRequestHTTPServerTransport,
  ProtocolErrorCode,
  type InboundModernRoute,
  type JSONRPCMessage,
} from '@modelcontextprotocol/server';
import { mcpServer } from '../server.js';
import type { Service } from '../service.js';
import type { Visitor } from '../visitor.js';
import type { Answer, Exchange } from './exchange.js';
import { Reply } from './reply.js';
import { MODERN_REVISION } from './route.js';

const STATUS_OF_ERROR = new Map<number, number>([
  [ProtocolErrorCode.MethodNotFound, 404],
  [ProtocolErrorCode.MissingRequiredClientCapability, 400],
]);

/** The SDK's own `send` makes a web Response, which costs more than the call that it answers. */
class ReplyTransport extends PerRequestHTTPServerTransport {
  constructor(
    { classification }: InboundModernRoute,
    private readonly reply: Reply,
  ) {
    super({ classification });
  }

  override send(message: JSONRPCMessage): Promise<void> {
    if ('method' in message) this.reply.send(message);
    else
      this.reply.end(message, 'error' in message ? STATUS_OF_ERROR.get(message.error.code) : 200);
    return Promise.resolve();
  }
}

/** Serves one request of a 2026 client, with a server that lasts for that request alone. */
export async function serveModern(
  service: Service,
  exchange: Exchange,
  visitor: Visitor,
  route: InboundModernRoute,
): Promise<Answer> {
  const reply = new Reply(exchange, service.settings.warn);
  const transport = new ReplyTransport(route, reply);
  const wayIn = { visitorOf: () => visitor, revisions: [MODERN_REVISION] };
  await mcpServer(service, 'modern', wayIn).connect(transport);
  transport.onmessage?.(route.message, { classification: route.classification });
  return reply.answer;
}
