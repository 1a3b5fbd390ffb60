import type { ServerContext } from '@modelcontextprotocol/server';
import type { Visitor } from '../visitor.js';

/** The SDK hands each handler its HTTP request, which so leads back to who sent it. */
export const visitors = new WeakMap<Request, Visitor>();

export const visitorOf = ({ http }: ServerContext): Visitor => visitors.get(http!.req!)!;
