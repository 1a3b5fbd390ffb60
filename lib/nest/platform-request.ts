import { AsyncLocalStorage } from 'node:async_hooks';

/** As much as Express's request, Fastify's and our stand-in have in common. */
export interface PlatformRequest {
  readonly headers: Readonly<Record<string, unknown>>;
  readonly ip?: string;
}

/** The HTTP request that carries the running call, also after that call has waited in a queue. */
export const httpRequests = new AsyncLocalStorage<PlatformRequest>();

/** A new stand-in for each call, since guards write to it. */
export const currentRequest = (): PlatformRequest => httpRequests.getStore() ?? { headers: {} };
