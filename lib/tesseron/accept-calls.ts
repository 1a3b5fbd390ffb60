import { filter, type OperatorFunction } from 'rxjs';
import { ErrorCode, TesseronError } from '../protocol/errors.js';
import type { FrameId } from '../protocol/frames.js';
import { describeMismatch } from '../protocol/shapes.js';
import type { Call } from '../rpc/classify.js';
import type { Method, MethodIn, Params, RequestMethod, Served } from './methods.js';
import type { Peer } from './peer.js';

/** A call of a known method, whose params fit. */
export type CallOf<M extends Method> = M extends Method
  ? {
      kind: 'call';
      id: M extends RequestMethod ? FrameId : undefined;
      method: M;
      params: Params<M>;
    }
  : never;

/** Passes on the well-formed calls of the `served` methods, and gives every other the protocol's answer. */
export function acceptCalls<S extends Served>(
  peer: Peer,
  served: S,
): OperatorFunction<Call, CallOf<MethodIn<S>>> {
  const requests = new Map(Object.entries(served.requests));
  const notifications = new Map(Object.entries(served.notifications));
  return filter((call): call is CallOf<MethodIn<S>> => {
    const { id, method, params } = call;
    const shape = (id === undefined ? notifications : requests).get(method);
    if (!shape) {
      if (id !== undefined)
        peer.refuse(id, new TesseronError(ErrorCode.MethodNotFound, `Method not found: ${method}`));
      else if (requests.has(method)) peer.onError(new Error(`${method} must have an id`));
      return false;
    }
    const { data, error } = shape.safeParse(params);
    if (error) {
      const message = `Invalid params for ${method}: ${describeMismatch(error)}`;
      peer.refuse(id, new TesseronError(ErrorCode.InvalidParams, message));
    }
    call.params = data;
    return !error;
  });
}
