import type { ParamsFactory } from '@nestjs/core';
import { ensure } from '../../protocol/errors.js';
import type { PlatformRequest, StandInResponse } from '../platform-request.js';
import type { MarkedMethod } from './discovery.js';
import {
  CUSTOM_ROUTE_ARGS_METADATA,
  ROUTE_ARGS_METADATA,
  RouteParamtypes,
} from './nest-internals.js';

/**
 * What guards, interceptors and filters get from `getArgs()`. Guards take the first for the
 * request, so it must never be anything that the agent wrote.
 */
export type CallArguments = [PlatformRequest, StandInResponse, input: unknown, ctx: unknown];

/** The metadata from which Nest learns what to pipe into a method. */
export const PARAMETERS = 'tesseron-rx:parameters';

const { BODY, REQUEST, HEADERS, IP } = RouteParamtypes;

const VALUES: Record<number, (args: CallArguments, field?: string) => unknown> = {
  [BODY]: ([, , input], field) => (field ? (input as Record<string, unknown>)[field] : input),
  [REQUEST]: ([request]) => request,
  [HEADERS]: ([{ headers }], field) => (field ? headers[field.toLowerCase()] : headers),
  [IP]: ([{ ip }]) => ip,
};

export const parameterValues: ParamsFactory = {
  exchangeKeyForValue: (type, field, args: CallArguments) => VALUES[type]!(args, field as string),
};

/**
 * Makes the first parameter the body, unless it has a decorator of its own: `@CurrentUser() user`
 * must not be handed the agent's input. Gives the positions that have one.
 */
export function declareParameters({ label, ownerClass, key }: MarkedMethod): Set<number> {
  const declared = (Reflect.getMetadata(ROUTE_ARGS_METADATA, ownerClass, key) ?? {}) as Record<
    string,
    { index: number }
  >;
  for (const [id, { index }] of Object.entries(declared)) {
    const hasValue = id.includes(CUSTOM_ROUTE_ARGS_METADATA) || parseInt(id) in VALUES;
    const cure = 'use @Body(), @Req(), @Headers(), @Ip() or a decorator of your own';
    ensure(hasValue, label, `an agent's call has nothing for parameter ${index + 1}: ${cure}`);
  }
  const decorated = new Set(Object.values(declared).map(({ index }) => index));
  const body = !decorated.has(0) && { [`${BODY}:0`]: { index: 0, pipes: [] } };
  Reflect.defineMetadata(PARAMETERS, { ...body, ...declared }, ownerClass, key);
  return decorated;
}
