import { filter, pipe, type OperatorFunction } from 'rxjs';
import type { AppHandle } from '../../core/app/app-handle.js';
import type { Caller } from '../../core/call/caller.js';
import type { CallEvent } from '../../core/call/events.js';
import { alreadyRunning } from '../../protocol/errors.js';
import { errorFrame, notificationFrame, resultFrame, type Frame } from '../../protocol/frames.js';
import { overLimit } from '../../protocol/limits.js';
import { demultiplex } from '../../rpc/demultiplex.js';
import type { CallOf } from '../accept-calls.js';
import type { Peer } from '../peer.js';

export type InvocationCall = CallOf<'actions/invoke' | 'actions/cancel'>;

/** From invokes and cancels to the frames of their calls, demultiplexed by invocation id. */
export function serveInvocations(
  app: AppHandle,
  caller: Caller,
  peer: Peer,
): OperatorFunction<InvocationCall, Frame> {
  const { limits } = peer;
  return pipe(
    demultiplex({
      keyOf: ({ params }: InvocationCall) => params.invocationId,
      opens: (call) => call.method === 'actions/invoke',
      limit: limits.invocations,
      refusal: ({ id, params }, reason) =>
        errorFrame(
          id,
          reason === 'taken'
            ? alreadyRunning(params.invocationId)
            : overLimit(limits, 'invocations'),
        ),
      open: ({ params: { name, invocationId, input, client, opensUrls } }, cancel$) =>
        app.call$(
          {
            name,
            invocationId,
            input,
            route: client?.route ?? undefined,
            opensUrls: opensUrls === true,
            cancel$,
          },
          caller,
        ),
      project: (event, invoke) => toFrame(event, invoke, caller),
    }),
    filter(Boolean),
  );
}

/** A question is a request of its own, so it has no frame here. */
function toFrame(
  event: CallEvent,
  { id: requestId, params: { followsConsent } }: CallOf<'actions/invoke'>,
  caller: Caller,
): Frame | undefined {
  switch (event.type) {
    case 'consent': {
      const { type, ...params } = event;
      return followsConsent ? notificationFrame('actions/consent', params) : undefined;
    }
    case 'progress':
    case 'log': {
      const { type, actionName, ...params } = event;
      if (type === 'log') return notificationFrame('log', params);
      return caller.capabilities.streaming
        ? notificationFrame('actions/progress', params)
        : undefined;
    }
    case 'settled': {
      if (event.outcome !== 'succeeded') return errorFrame(requestId, event.error);
      const { invocationId, output, isToolResult } = event;
      return resultFrame(
        requestId,
        isToolResult ? { invocationId, output, isToolResult } : { invocationId, output },
      );
    }
    default:
      return undefined;
  }
}
