import { filter, type OperatorFunction } from 'rxjs';
import { ErrorCode, TesseronError } from '../protocol/errors.js';
import type { FrameId } from '../protocol/frames.js';
import { isPlainInvoke, methods, type Method, type Params, type RequestMethod } from '../protocol/methods.js';
import { describeMismatch } from '../protocol/shapes.js';
import type { Call } from './classify.js';
import type { Peer } from './peer.js';

/** A call of a known method, whose params fit. */
export type CallOf<M extends Method> = M extends Method
  ? { kind: 'call'; id: M extends RequestMethod ? FrameId : undefined; method: M; params: Params<M> }
  : never;

/** Passes on the well-formed calls of the `served` methods, and gives every other the protocol's answer. */
export function acceptCalls<M extends Method>(peer: Peer, served: readonly M[]): OperatorFunction<Call, CallOf<M>> {
  const shapes = new Map<string, (typeof methods)[Method]>(served.map((method) => [method, methods[method]]));
  return filter((call): call is CallOf<M> => {
    const { id, method } = call;
    const shape = shapes.get(method);
    if (!shape || 'result' in shape !== (id !== undefined)) {
      if (id !== undefined) peer.refuse(id, new TesseronError(ErrorCode.MethodNotFound, `Method not found: ${method}`));
      else if (shape) peer.onError(new Error(`Ignored ${method} without an id`));
      return false;
    }
    if (method === 'actions/invoke' && isPlainInvoke(call.params)) return true;
    const parsed = shape.params.safeParse(call.params);
    if (parsed.success) call.params = parsed.data;
    else
      peer.refuse(
        id,
        new TesseronError(ErrorCode.InvalidParams, `Invalid params for ${method}: ${describeMismatch(parsed.error)}`),
      );
    return parsed.success;
  });
}
