import type { Readable, Writable } from 'node:stream';
import {
  deserializeMessage,
  isSpecType,
  ProtocolErrorCode,
  STDIO_DEFAULT_MAX_BUFFER_SIZE as MAX_LINE_BYTES,
  type JSONRPCErrorResponse,
  type JSONRPCMessage,
  type RequestId,
  type Transport,
} from '@modelcontextprotocol/server';
import { fromEvent, merge, noop, Subject, Subscription } from 'rxjs';
import type { OnError } from '../../protocol/errors.js';
import { isRecord } from '../../protocol/json-values.js';
import { MIB } from '../../protocol/limits.js';
import { messageOf } from '../../protocol/message-of.js';
import { parseFrame } from '../../rpc/json.js';
import { MAX_MESSAGE_BYTES, tooLarge } from '../../tools/results/message-size.js';
import { OnceSubject } from '../../util/once-subject.js';
import { clientBacklog, type ClientBacklog } from '../client-backlog.js';
import { boundedLines, type LongLine } from './bounded-lines.js';

// The id of a message stands before or after its one large member, among short strings.
const ID = String.raw`"id"\s*:\s*(-?\d+|"(?:[^"\\]|\\.)*")\s*`;
const SHORT_MEMBER = String.raw`"\w+"\s*:\s*"[^"\\]*"\s*`;
const ID_IN_HEAD = new RegExp(String.raw`^\s*\{\s*(?:${SHORT_MEMBER},\s*)*${ID}`);
const ID_IN_TAIL = new RegExp(String.raw`${ID}(?:,\s*${SHORT_MEMBER})*\}\s*$`);
const ANSWER_IN_HEAD = /^\s*\{[^{]*"(result|error)"\s*:\s*\{/;

const failure = (
  id: RequestId | undefined,
  code: number,
  message: string,
): JSONRPCErrorResponse => ({
  jsonrpc: '2.0',
  id,
  error: { code, message },
});

/**
 * MCP on a pair of streams. Unlike the SDK's transport, it outlives a message that is too large in
 * either direction, and a slow client costs it bounded memory.
 */
export class StdioTransport implements Transport {
  onmessage?: Transport['onmessage'];
  onclose?: Transport['onclose'];
  readonly received$ = new Subject<JSONRPCMessage>();
  readonly sent$ = new Subject<JSONRPCMessage>();
  /** Fires when the client has gone. */
  readonly ended$ = new OnceSubject<void>();
  readonly #reading = new Subscription();
  readonly #backlog: ClientBacklog;
  readonly #openIds = new Set<RequestId | undefined>();

  constructor(
    private readonly input: Readable,
    private readonly output: Writable,
    private readonly warn: OnError,
  ) {
    this.#backlog = clientBacklog(output, warn, () => this.ended$.next());
  }

  start(): Promise<void> {
    const { input, output } = this;
    const lines$ = fromEvent<Buffer>(input, 'data').pipe(boundedLines(MAX_LINE_BYTES));
    const ends$ = ['end', 'close', 'error'].map((event) => fromEvent(input, event));
    // It stays on, since a write that is under way may fail after the close.
    output.on('error', () => this.ended$.next());
    this.#reading.add(merge(...ends$).subscribe(() => this.ended$.next()));
    this.#reading.add(lines$.subscribe((line) => this.#read(line)));
    this.#reading.add(
      this.#backlog.isOverfull$.subscribe((isOverfull) => input[isOverfull ? 'pause' : 'resume']()),
    );
    this.#reading.add(() => input.pause());
    if (input.readableEnded) this.ended$.next();
    return Promise.resolve();
  }

  send(message: JSONRPCMessage): Promise<void> {
    if (!('method' in message)) this.#openIds.delete(message.id);
    return this.#write(message);
  }

  close(): Promise<void> {
    this.#reading.unsubscribe();
    this.#backlog.unsubscribe();
    this.onclose?.();
    this.ended$.next();
    return Promise.resolve();
  }

  #write(message: JSONRPCMessage): Promise<void> {
    const line = `${JSON.stringify(message)}\n`;
    const problem = this.#problemWith(line);
    if (!problem) {
      this.#backlog.send(line, message);
      this.sent$.next(message);
      return Promise.resolve();
    }
    return 'method' in message
      ? Promise.reject(problem)
      : this.#write(failure(message.id, ProtocolErrorCode.InternalError, problem.message));
  }

  #problemWith(line: string): Error | undefined {
    if (line.length < 1024) return undefined;
    const bytes = Buffer.byteLength(line);
    if (bytes > MAX_MESSAGE_BYTES) return tooLarge('The message', bytes);
    return this.#backlog.isFull ? new Error('The MCP client is not reading') : undefined;
  }

  #read(line: string | LongLine): void {
    if (typeof line !== 'string') return this.#refuseLong(line);
    const text = line.trim();
    if (text === '') return;
    try {
      this.#receive(deserializeMessage(text));
    } catch (error) {
      const json = parseFrame(text);
      const { id, method } = isRecord(json) ? json : {};
      const why = error instanceof SyntaxError ? messageOf(error) : 'it is not valid JSON-RPC';
      this.#refuse(id, method === undefined, `Refused a line from the MCP client: ${why}`);
    }
  }

  #receive(message: JSONRPCMessage): void {
    if ('method' in message && 'id' in message) {
      // The SDK would run both, and a cancel would then reach only the newer.
      if (this.#openIds.has(message.id))
        return this.#refuse(message.id, false, 'A request of that id is open already');
      this.#openIds.add(message.id);
    } else if (isSpecType.CancelledNotification(message)) {
      const id = message.params.requestId;
      // A cancelled request gets no answer, and the SDK hears of the cancel a moment later.
      if (this.#openIds.has(id)) setImmediate(() => this.#openIds.delete(id));
    }
    this.onmessage?.(message);
    this.received$.next(message);
  }

  #refuseLong({ bytes, head, tail }: LongLine): void {
    const [, idJson] = ID_IN_HEAD.exec(head) ?? ID_IN_TAIL.exec(tail) ?? [];
    const message =
      `The message is too large: it takes ${(bytes / MIB).toFixed(1)} MiB, ` +
      `and the limit is ${MAX_LINE_BYTES / MIB} MiB. Send less at a time.`;
    this.#refuse(parseFrame(idJson ?? ''), ANSWER_IN_HEAD.test(head), message);
  }

  /** Tells whoever waits for the message: its sender, or the question that it answers. */
  #refuse(id: unknown, isAnswer: boolean, message: string): void {
    if (typeof id !== 'string' && typeof id !== 'number') return this.warn(new Error(message));
    const refusal = failure(id, ProtocolErrorCode.InvalidRequest, message);
    if (isAnswer) this.onmessage?.(refusal);
    else this.#write(refusal).catch(noop);
  }
}
