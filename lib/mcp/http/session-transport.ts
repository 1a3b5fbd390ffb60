import {
  isSpecType,
  type JSONRPCMessage,
  type RequestId,
  type Transport,
  type TransportSendOptions,
} from '@modelcontextprotocol/server';
import { ErrorCode } from '../../protocol/errors.js';
import type { Visitor } from '../visitor.js';
import { Refusal } from './refusal.js';
import type { Reply } from './reply.js';

/** A POST with requests in it. Its reply ends when the last of them does. */
interface Post {
  readonly visitor: Visitor;
  readonly reply: Reply;
  unanswered: number;
}

/** Takes each message of a session's server to the HTTP request that it belongs to. */
export class SessionTransport implements Transport {
  onmessage?: Transport['onmessage'];
  onclose?: Transport['onclose'];
  /** The reply to the client's GET, for what belongs to no request. */
  standalone: Reply | undefined;
  readonly #posts = new Map<RequestId | undefined, Post>();

  constructor(readonly sessionId: string) {}

  start(): Promise<void> {
    return Promise.resolve();
  }

  /** Sends all that belongs to these requests on one reply. */
  expect(ids: readonly RequestId[], visitor: Visitor, reply: Reply): void {
    if (new Set(ids).size < ids.length || ids.some((id) => this.#posts.has(id)))
      throw new Refusal(400, 'A request of that id is open already', {
        code: ErrorCode.InvalidRequest,
      });
    const post = { visitor, reply, unanswered: ids.length };
    for (const id of ids) this.#posts.set(id, post);
  }

  visitorOf(id: RequestId): Visitor {
    return this.#posts.get(id)!.visitor;
  }

  receive(message: JSONRPCMessage): void {
    this.onmessage?.(message);
    if (!('method' in message) || message.method !== 'notifications/cancelled') return;
    // The SDK ignores a malformed cancel, so that call runs on and needs its reply.
    if (!isSpecType.CancelledNotification(message)) return;
    const id = message.params.requestId;
    // A cancelled request gets no answer. It ends once its call has withdrawn its questions.
    if (this.#posts.has(id)) setImmediate(() => this.#finish(id));
  }

  send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    const isAnswer = !('method' in message);
    const id = isAnswer ? message.id : options?.relatedRequestId;
    (id === undefined ? this.standalone : this.#posts.get(id)?.reply)?.send(message);
    if (isAnswer) this.#finish(id);
    return Promise.resolve();
  }

  close(): Promise<void> {
    this.onclose?.();
    this.standalone?.end();
    for (const { reply } of this.#posts.values()) reply.end();
    return Promise.resolve();
  }

  #finish(id: RequestId | undefined): void {
    const post = this.#posts.get(id);
    this.#posts.delete(id);
    if (post && --post.unanswered === 0) post.reply.end();
  }
}
