import { ContextIdFactory, ModuleRef, type ContextId } from '@nestjs/core';
import type { Provider } from './discovery.js';
import { REQUEST_CONTEXT_ID } from './nest-internals.js';
import type { PlatformRequest } from './platform-request.js';

/** The object that serves one call. It has a `contextId` unless it is a singleton. */
export interface Receiver {
  readonly instance: object;
  readonly contextId?: ContextId;
}

/** A request-scoped provider is built as for a route, and shared with that request's middleware. */
export async function receiverFor(provider: Provider, request: PlatformRequest): Promise<Receiver> {
  if (provider.isDependencyTreeStatic() && !provider.isTransient)
    return { instance: provider.instance as object };
  const moduleRef = provider.host!.getProviderByKey<ModuleRef>(ModuleRef).instance;
  const contextId = ContextIdFactory.getByRequest(request);
  if (!(REQUEST_CONTEXT_ID in request)) {
    Object.defineProperty(request, REQUEST_CONTEXT_ID, { value: contextId });
    const { payload } = contextId;
    const injected = provider.isDependencyTreeDurable() ? payload : Object.assign(request, payload);
    moduleRef.registerRequestByContextId(injected, contextId);
  }
  return { instance: await moduleRef.resolve(provider.token, contextId), contextId };
}
