import type { OnError } from '../protocol/errors.js';
import { notificationFrame, type Frame } from '../protocol/frames.js';
import { overLimit, type Limits } from '../protocol/limits.js';
import { Backlog } from '../rpc/backlog.js';
import { encodeFrame, unsendable } from '../rpc/json.js';
import type { Outlet } from '../rpc/outlet.js';
import type { WaitingRule } from '../rpc/waiting-line.js';

/** The sending half of a socket. */
export interface Wire extends Outlet<Frame> {
  readonly abort: (reason: Error) => void;
}

/** Even a full backlog takes a frame this short, such as the error that replaces an answer. */
const SHORT_FRAME = 1024;

export const progressKey = (invocationId: unknown): string => `progress ${String(invocationId)}`;

function ruleOf(frame: Frame): WaitingRule {
  const { method, params } = frame as { method?: string; params: Record<string, string> };
  switch (method) {
    case 'log':
      return { isDroppable: true };
    case 'actions/progress':
      return { key: progressKey(params.invocationId) };
    case 'actions/list_changed':
      return { key: method };
    // This list must not overtake the last values of a resource that it withdraws.
    case 'resources/list_changed':
      return { key: method, givesWay: true };
    case 'resources/updated':
      return { key: `value ${params.subscriptionId}`, givesWay: true };
    default:
      return {};
  }
}

/** The backlog of one Tesseron connection. */
export class Outbox extends Backlog<Frame> {
  constructor(
    wire: Wire,
    private readonly limits: Limits,
    onError: OnError,
  ) {
    super(wire, {
      ruleOf,
      limits,
      onStalled: wire.abort,
      onDropped: (dropped) => {
        const what = `Dropped ${dropped} logs while the peer was slow to read`;
        const warning = overLimit(limits, 'unsentBytes', what);
        const notice = { level: 'warn', message: warning.message, meta: { dropped } };
        wire.write(JSON.stringify(notificationFrame('log', notice)));
        onError(warning);
      },
    });
  }

  /** Throws, and sends nothing, if the frame cannot travel. */
  readonly sendFrame = (frame: Frame): void => {
    const { limits } = this;
    const text = encodeFrame(frame, limits);
    if (text.length > SHORT_FRAME && 'id' in frame && this.isFull)
      throw unsendable(frame, overLimit(limits, 'unsentBytesHard', 'too much is unread').message);
    this.send(text, frame);
  };
}
