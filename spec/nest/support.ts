import { createRequire } from 'node:module';
import { Catch, Inject, Injectable, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { noop, ReplaySubject } from 'rxjs';
import { TESSERON_APP, TesseronModule } from 'tesseron-rx/nest';
import { testAgent } from 'tesseron-rx/testing';
import { afterTest } from '../support/cleanup.js';

export const PLATFORMS = { Express: ExpressAdapter, Fastify: FastifyAdapter };

/**
 * A decorated class, since tsx gives specs no decorator syntax. Each method is a list of its
 * decorators and then its function. What `inject` names becomes its fields.
 */
export function classOf(
  methods,
  { name = 'Orders', inject = {}, on = [Injectable()] as any[] } = {},
): any {
  const type = {
    [name]: class {
      constructor(...values) {
        Object.keys(inject).forEach((field, index) => (this[field] = values[index]));
      }
    },
  }[name];
  Object.values(inject).forEach((token: any, index) => Inject(token)(type, undefined, index));
  for (const [key, list] of Object.entries<any[]>(methods)) {
    const value = Object.defineProperty(list.at(-1), 'name', { value: key });
    const descriptor = { value, writable: true, configurable: true };
    Object.defineProperty(type.prototype, key, descriptor);
    Reflect.decorate(list.slice(0, -1), type.prototype, key, descriptor);
  }
  return Reflect.decorate(on, type);
}

/** A parameter's decorator, for the end of such a list. */
export const parameter = (index, decorator) => (target, key) => void decorator(target, key, index);
export const moduleOf = (metadata, ...on) => classOf({}, { on: [Module(metadata), ...on] });
export const filterOf = (handle, ...types) =>
  new (classOf({ catch: [handle] }, { on: [Catch(...types)] }))();

export const requestOf = (context) => context.switchToHttp().getRequest();

/** A real Nest application. With no `Adapter`, it is a context that has no HTTP server. */
export async function start(
  Adapter,
  { options = {}, setUp = noop, imports = [], root = undefined, ...metadata }: any = {},
) {
  const errors = [];
  const logs$ = new ReplaySubject<string>();
  const errorLines = [];
  const logger = {
    log: (line) => logs$.next(line),
    error: (line) => errorLines.push(line),
    warn: noop,
  };
  const onError = (error) => errors.push(error);
  const tesseron = TesseronModule.forRoot({
    id: 'shop',
    name: 'Shop',
    http: true,
    onError,
    ...options,
  });
  const module = root ?? moduleOf({ imports: [...imports, tesseron], ...metadata });
  const settings = { logger, abortOnError: false };
  const nest: any = await (Adapter
    ? NestFactory.create(module, new Adapter(), settings)
    : NestFactory.createApplicationContext(module, settings));
  let closed;
  const close = () => (closed ??= nest.close());
  afterTest(close);
  await setUp(nest);
  if (Adapter) await nest.listen(0, '127.0.0.1');
  const origin = Adapter && (await nest.getUrl());
  return {
    nest,
    close,
    errors,
    logs$,
    errorLines,
    origin,
    url: `${origin}/mcp`,
    app: nest.get(TESSERON_APP),
  };
}

/** One method named `run`, and an agent that calls it in memory. */
export async function startMethod(list, metadata = {}) {
  const Orders = classOf({ run: list });
  const started = await start(undefined, { providers: [Orders], ...metadata });
  return { ...started, Orders, agent: testAgent(started.app) };
}

/** The throttler is CommonJS. Under tsx it would load a second copy of Nest, so it is given ours. */
export async function requireThrottler() {
  const require = createRequire(import.meta.url);
  for (const name of ['@nestjs/common', '@nestjs/core'])
    require.cache[require.resolve(name)] ??= { exports: await import(name), loaded: true } as any;
  return require('@nestjs/throttler');
}
