import { MetadataScanner, type DiscoveryService, type ModulesContainer } from '@nestjs/core';
import { marksOf } from './marks.js';

export type Provider = ReturnType<DiscoveryService['getProviders']>[number];
export type ProviderMethod = (...args: unknown[]) => unknown;

/** A method that one of our decorators stands on. */
export interface MarkedMethod {
  /** Such as `Orders.refund`. */
  readonly label: string;
  readonly key: string;
  readonly method: ProviderMethod;
  readonly ownerClass: object;
  readonly provider: Provider;
}

/** The marked methods of every provider and controller, once for each class. */
export function markedMethodsIn(modules: ModulesContainer): MarkedMethod[] {
  const providers = [...modules.values()]
    .flatMap((module) => [...module.providers.values(), ...module.controllers.values()])
    .filter(({ instance, isAlias }) => instance && typeof instance === 'object' && !isAlias);
  const byPrototype = new Map<object | null, Provider>();
  for (const provider of providers) {
    const prototype = Object.getPrototypeOf(provider.instance) as object | null;
    // A factory may merely return an instance that Nest has built from the class.
    if (byPrototype.get(prototype)?.isNotMetatype ?? true) byPrototype.set(prototype, provider);
  }
  return [...byPrototype].flatMap(([prototype, provider]) => {
    if (!prototype) return [];
    const ownerClass = prototype.constructor;
    return new MetadataScanner().getAllMethodNames(prototype).flatMap((key) => {
      const method = (prototype as Record<string, ProviderMethod>)[key]!;
      if (marksOf(method).length === 0) return [];
      return { label: `${ownerClass.name}.${key}`, key, method, ownerClass, provider };
    });
  });
}
