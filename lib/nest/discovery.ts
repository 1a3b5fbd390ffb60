import {
  EXCEPTION_FILTERS_METADATA,
  GUARDS_METADATA,
  INTERCEPTORS_METADATA,
  PIPES_METADATA,
} from '@nestjs/common/constants.js';
import {
  MetadataScanner,
  type ApplicationConfig,
  type DiscoveryService,
  type ModulesContainer,
} from '@nestjs/core';
import { ensure } from '../protocol/errors.js';
import { marksOf } from './marks.js';

export type Provider = ReturnType<DiscoveryService['getProviders']>[number];
export type Method = (...args: unknown[]) => unknown;

/** A method that one of our decorators stands on. */
export interface MarkedMethod {
  /** Such as `Orders.refund`. */
  readonly label: string;
  readonly key: string;
  readonly method: Method;
  readonly ownerClass: object;
  readonly provider: Provider;
}

const ENHANCERS = [
  GUARDS_METADATA,
  PIPES_METADATA,
  INTERCEPTORS_METADATA,
  EXCEPTION_FILTERS_METADATA,
];

/** The marked methods of every provider and controller, once for each class. */
export function markedMethodsIn(modules: ModulesContainer): MarkedMethod[] {
  const providers = [...modules.values()]
    .flatMap((module) => [...module.providers.values(), ...module.controllers.values()])
    .filter(({ instance, isAlias }) => instance && typeof instance === 'object' && !isAlias);
  const byPrototype = new Map<object | null, Provider>();
  for (const provider of providers) {
    const prototype = Object.getPrototypeOf(provider.instance) as object | null;
    // A factory may only hand on what Nest has built from the class.
    if (byPrototype.get(prototype)?.isNotMetatype ?? true) byPrototype.set(prototype, provider);
  }
  return [...byPrototype].flatMap(([prototype, provider]) => {
    if (!prototype) return [];
    const ownerClass = prototype.constructor;
    return new MetadataScanner().getAllMethodNames(prototype).flatMap((key) => {
      const method = (prototype as Record<string, Method>)[key]!;
      if (marksOf(method).length === 0) return [];
      return { label: `${ownerClass.name}.${key}`, key, method, ownerClass, provider };
    });
  });
}

/** Nest builds no guards for what a factory or a value provides, and would run it unguarded. */
export function ensureEnhancersRun(marked: MarkedMethod, config: ApplicationConfig): void {
  const { label, method, ownerClass, provider } = marked;
  if (!provider.isNotMetatype) return;
  const unbuilt = [
    ...ENHANCERS.flatMap((key) => [method, ownerClass].flatMap((on) => enhancersOn(on, key))),
    ...config.getGlobalRequestGuards(),
    ...config.getGlobalRequestPipes(),
    ...config.getGlobalRequestInterceptors(),
    ...config.getGlobalRequestFilters(),
  ].map(({ name }) => String(name));
  const cure = 'provide its class, or useClass, in place of useFactory or useValue';
  ensure(unbuilt.length === 0, label, `Nest would skip ${unbuilt.join(', ')}: ${cure}`);
}

const enhancersOn = (target: object, key: string): { name: string }[] =>
  ((Reflect.getMetadata(key, target) ?? []) as unknown[]).filter(
    (enhancer) => typeof enhancer === 'function',
  );
