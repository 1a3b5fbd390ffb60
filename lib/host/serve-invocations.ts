import { filter, map, type Observable, type OperatorFunction } from 'rxjs';
import type { AppHandle } from '../core/app-handle.js';
import type { Caller } from '../core/caller.js';
import type { CallEvent } from '../core/events.js';
import { alreadyRunning } from '../protocol/errors.js';
import {
  errorFrame,
  notificationFrame,
  resultFrame,
  type Frame,
  type FrameId,
} from '../protocol/frames.js';
import { overLimit } from '../protocol/limits.js';
import type { CallOf } from '../rpc/accept-calls.js';
import { demultiplex } from '../rpc/demultiplex.js';
import type { Peer } from '../rpc/peer.js';

export type InvocationCall = CallOf<'actions/invoke' | 'actions/cancel'>;

const byInvocationId = ({ params }: InvocationCall): string => params.invocationId;

/** From invokes and cancels to the frames of their calls. */
export function serveInvocations(
  app: AppHandle,
  caller: Caller,
  peer: Peer,
): OperatorFunction<InvocationCall, Frame> {
  /** An invoke whose id is taken is refused, and leaves the first untouched. */
  function isCancel({ id, method, params }: InvocationCall): boolean {
    if (method === 'actions/invoke') peer.refuse(id, alreadyRunning(params.invocationId));
    return method === 'actions/cancel';
  }

  function open(
    { id, method, params }: InvocationCall,
    later$: Observable<InvocationCall>,
    openCalls: number,
  ): Observable<Frame | undefined> | undefined {
    if (method === 'actions/cancel') return undefined;
    if (openCalls >= peer.limits.invocations)
      return void peer.refuse(id, overLimit(peer.limits, 'invocations'));
    const { name, invocationId, input, client } = params;
    const route = client?.route ?? undefined;
    const cancel$ = later$.pipe(filter(isCancel));
    return app
      .call$({ name, invocationId, input, route, cancel$ }, caller)
      .pipe(map((event) => toFrame(event, id, caller)));
  }

  return (calls$) => calls$.pipe(demultiplex(byInvocationId, open), filter(Boolean));
}

/** A question is a request of its own, so it has no frame here. */
function toFrame(event: CallEvent, requestId: FrameId, caller: Caller): Frame | undefined {
  switch (event.type) {
    case 'progress':
    case 'log': {
      const { type, actionName, ...params } = event;
      if (type === 'log') return notificationFrame('log', params);
      return caller.capabilities.streaming
        ? notificationFrame('actions/progress', params)
        : undefined;
    }
    case 'settled':
      return event.outcome === 'succeeded'
        ? resultFrame(requestId, { invocationId: event.invocationId, output: event.output })
        : errorFrame(requestId, event.error);
    default:
      return undefined;
  }
}
