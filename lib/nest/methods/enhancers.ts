import type { Type } from '@nestjs/common';
import type { ApplicationConfig } from '@nestjs/core';
import { ensure } from '../../protocol/errors.js';
import type { MarkedMethod } from './discovery.js';
import {
  EXCEPTION_FILTERS_METADATA,
  FILTER_CATCH_EXCEPTIONS,
  GUARDS_METADATA,
  INTERCEPTORS_METADATA,
  PIPES_METADATA,
} from './nest-internals.js';

/** Nest's word for a guard, a pipe, an interceptor or a filter. It is a class or an instance. */
type Enhancer = Type | object;

const KINDS = [GUARDS_METADATA, PIPES_METADATA, INTERCEPTORS_METADATA, EXCEPTION_FILTERS_METADATA];

const isClass = (enhancer: Enhancer): enhancer is Type => typeof enhancer === 'function';

const enhancersOf = ({ method, ownerClass }: MarkedMethod, kind: string): Enhancer[] =>
  [method, ownerClass].flatMap((on) => (Reflect.getMetadata(kind, on) ?? []) as Enhancer[]);

/** Nest builds no guards for what a factory or a value provides, and would run it unguarded. */
export function ensureEnhancersRun(marked: MarkedMethod, config: ApplicationConfig): void {
  if (!marked.provider.isNotMetatype) return;
  const unbuilt = [
    ...KINDS.flatMap((kind) => enhancersOf(marked, kind)).filter(isClass),
    ...config.getGlobalRequestGuards(),
    ...config.getGlobalRequestPipes(),
    ...config.getGlobalRequestInterceptors(),
    ...config.getGlobalRequestFilters(),
  ].map(({ name }) => String(name));
  const cure = 'provide its class, or useClass, in place of useFactory or useValue';
  ensure(unbuilt.length === 0, marked.label, `Nest would skip ${unbuilt.join(', ')}: ${cure}`);
}

/** Whether one of the method's filters, or a global one, may catch this exception. */
export function hasFilterFor(
  exception: unknown,
  marked: MarkedMethod,
  config: ApplicationConfig,
): boolean {
  const filters = [
    // What a factory's filter catches is not known before it is built, so it counts as catching all.
    ...config.getGlobalRequestFilters().map(({ metatype }) => metatype ?? Object),
    ...config.getGlobalFilters(),
    ...enhancersOf(marked, EXCEPTION_FILTERS_METADATA),
  ];
  return filters.some((filter) => {
    const filterClass = isClass(filter) ? filter : filter.constructor;
    const types = (Reflect.getMetadata(FILTER_CATCH_EXCEPTIONS, filterClass) ?? []) as Type[];
    return types.length === 0 || types.some((type) => exception instanceof type);
  });
}
