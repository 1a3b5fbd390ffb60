// The shapes are split by sender, so that a page bundles only those that it reads. Their types meet here.
import type * as z from 'zod/mini';
import type { fromGateway } from './from-gateway.js';
import type { fromHost, greetings } from './from-host.js';

type Gateway = typeof fromGateway;
type Host = typeof fromHost;
type Requests = Gateway['requests'] & Host['requests'] & (typeof greetings)['requests'];
type Notifications = Gateway['notifications'] & Host['notifications'];

export type Shapes = Record<string, z.ZodMiniType>;

/** The calls that one end serves. */
export interface Served {
  readonly requests: Shapes;
  readonly notifications: Shapes;
}

export type RequestMethod = keyof Requests;
export type NotificationMethod = keyof Notifications;
export type Method = RequestMethod | NotificationMethod;
export type MethodIn<S extends Served> = Method & (keyof S['requests'] | keyof S['notifications']);
export type GatewayMethod = MethodIn<Gateway>;
export type HostMethod = MethodIn<Host>;
export type Params<M extends Method> = z.infer<(Requests & Notifications)[M]>;
export type Result<M extends RequestMethod> = z.infer<(Gateway['results'] & Host['results'])[M]>;
export type Hello = Params<'tesseron/hello'>;
