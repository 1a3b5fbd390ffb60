import { stdout } from 'node:process';
import { ProtocolErrorCode, type JSONRPCMessage } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import type { OnError } from '../protocol/errors.js';
import { DEFAULT_LIMITS } from '../protocol/limits.js';
import { MAX_MESSAGE_BYTES, tooLarge } from './message-size.js';

const REPORTS = ['notifications/message', 'notifications/progress'];

/** Whatever an app sends, no message is so large that the client closes, and a slow client costs bounded memory. */
export class BoundedTransport extends StdioServerTransport {
  /** Notifications that wait for a slow client. Saying twice that something changed adds nothing. */
  readonly #held = new Set<string>();
  #dropped = 0;

  constructor(private readonly warn: OnError) {
    super();
  }

  override send(message: JSONRPCMessage): Promise<void> {
    const line = `${JSON.stringify(message)}\n`;
    const bytes = Buffer.byteLength(line);
    if (bytes > MAX_MESSAGE_BYTES) {
      const error = tooLarge('The message', bytes);
      if ('method' in message) return Promise.reject(error);
      return this.send({
        jsonrpc: '2.0',
        id: message.id,
        error: { code: ProtocolErrorCode.InternalError, message: error.message },
      });
    }
    if (!('method' in message) || stdout.writableLength < DEFAULT_LIMITS.unsentBytes)
      stdout.write(line);
    else if ('id' in message) return Promise.reject(new Error('The MCP client is not reading'));
    else this.#holdBack(message.method, line);
    return Promise.resolve();
  }

  #holdBack(method: string, line: string): void {
    if (this.#held.size + this.#dropped === 0) stdout.once('drain', () => this.#catchUp());
    if (REPORTS.includes(method)) this.#dropped++;
    else this.#held.add(line);
  }

  #catchUp(): void {
    if (this.#dropped > 0)
      this.warn(
        new Error(`Dropped ${this.#dropped} logs and progress reports for a slow MCP client`),
      );
    stdout.write([...this.#held].join(''));
    this.#held.clear();
    this.#dropped = 0;
  }
}
