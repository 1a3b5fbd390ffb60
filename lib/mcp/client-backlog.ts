import type { OnError } from '../protocol/errors.js';
import type { Frame } from '../protocol/frames.js';
import { recordOf } from '../protocol/json-values.js';
import { Backlog, type BacklogOptions } from '../rpc/backlog.js';
import type { Outlet } from '../rpc/outlet.js';
import type { WaitingRule } from '../rpc/waiting-line.js';
import { MAX_MESSAGE_BYTES, tooLarge } from '../tools/results/message-size.js';
import { utf8BytesOf } from '../util/bytes.js';
import { mcpErrorFrame, toMcpError } from './errors.js';

type Sent = Frame | Frame[] | undefined;

/** Even a full backlog takes a message this short, such as the error that replaces an answer. */
const SHORT_MESSAGE = 1024;

/** Logs may be dropped. Of progress the newest will do, and of two equal notices, one. */
function ruleOf(frame: Sent): WaitingRule {
  if (!frame) return { key: 'keep-alive' };
  if ('id' in frame || !('method' in frame)) return {};
  const { method, params } = frame;
  if (method === 'notifications/message') return { isDroppable: true };
  const subject = method === 'notifications/progress' ? recordOf(params).progressToken : params;
  return { key: JSON.stringify([method, subject]) };
}

interface ClientBacklogOptions extends Pick<BacklogOptions<Sent>, 'shared'> {
  readonly warn: OnError;
  /** The client has stopped reading for too long. */
  readonly giveUp: () => void;
}

/** What waits for one MCP client to read it. A text that is no frame only keeps its connection alive. */
export class ClientBacklog extends Backlog<Sent> {
  readonly #warn: OnError;

  constructor(outlet: Outlet<Sent>, { shared, warn, giveUp }: ClientBacklogOptions) {
    super(outlet, {
      ruleOf,
      shared,
      onDropped: (count) =>
        warn(new Error(`Dropped ${count} logs and progress reports for a slow MCP client`)),
      onStalled(reason) {
        warn(reason);
        giveUp();
      },
    });
    this.#warn = warn;
  }

  /** `wrap` makes the transport's text of the JSON. An answer that cannot travel is replaced by an error. */
  sendFrame(
    frame: Frame | Frame[],
    wrap: (json: string) => string,
    json = JSON.stringify(frame),
  ): void {
    const problem = json.length > SHORT_MESSAGE && this.#problemWith(json);
    if (!problem) return this.send(wrap(json), frame);
    if (Array.isArray(frame)) return frame.forEach((answer) => this.sendFrame(answer, wrap));
    if ('method' in frame) return this.#warn(problem);
    const error = mcpErrorFrame(frame.id, toMcpError(problem));
    this.send(wrap(JSON.stringify(error)), error);
  }

  #problemWith(json: string): Error | undefined {
    if (this.isFull) return new Error('The MCP client is not reading');
    // A character takes three bytes at most, so few messages need measuring.
    const bytes = json.length * 3 > MAX_MESSAGE_BYTES ? utf8BytesOf(json).length : 0;
    return bytes > MAX_MESSAGE_BYTES ? tooLarge('The message', bytes) : undefined;
  }
}
