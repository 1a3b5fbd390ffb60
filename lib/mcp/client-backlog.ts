import type { Writable } from 'node:stream';
import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import type { OnError } from '../protocol/errors.js';
import { Backlog } from '../rpc/backlog.js';
import { streamOutlet } from '../rpc/node/stream-outlet.js';
import type { WaitingRule } from '../rpc/waiting-line.js';

/** A text that is no message only keeps its connection alive. */
export type ClientBacklog = Backlog<JSONRPCMessage | undefined>;

/** Logs may be dropped. Of progress the newest will do, and of two equal notices, one. */
function ruleOf(message: JSONRPCMessage | undefined): WaitingRule {
  if (!message) return { key: 'keep-alive' };
  if ('id' in message || !('method' in message)) return {};
  const { method, params } = message;
  if (method === 'notifications/message') return { isDroppable: true };
  const subject = method === 'notifications/progress' ? params?.progressToken : params;
  return { key: JSON.stringify([method, subject]) };
}

/** What waits for one MCP client to read it. Unsubscribing hands all of it to the stream. */
export function clientBacklog(stream: Writable, warn: OnError, giveUp: () => void): ClientBacklog {
  const outlet = streamOutlet<JSONRPCMessage | undefined>(stream);
  const backlog = new Backlog<JSONRPCMessage | undefined>(outlet, {
    ruleOf,
    onDropped: (count) =>
      warn(new Error(`Dropped ${count} logs and progress reports for a slow MCP client`)),
    onStalled(reason) {
      warn(reason);
      giveUp();
    },
  });
  backlog.add(() => outlet.flush());
  return backlog;
}
