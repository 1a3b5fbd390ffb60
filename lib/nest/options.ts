import type { FactoryProvider, ModuleMetadata } from '@nestjs/common';
import type { AppOptions } from '../core/app/app.js';
import type { McpOptions } from '../mcp/http/options.js';
import type { ListenOptions } from '../node/host/host-endpoint.js';
import { ensure } from '../protocol/errors.js';
import { isRecord } from '../protocol/json-values.js';

export interface RouteOptions extends McpOptions {
  /** The whole path, which no global prefix changes. Default: `/mcp`. */
  readonly path?: string;
  /** Hides what is neither an `HttpException` nor a `TesseronError`. Default: on. */
  readonly maskErrors?: boolean;
}

/** What `TesseronModule.forRoot()` takes: the options of `createApp()`, and the ways in. */
export interface TesseronModuleOptions extends AppOptions {
  /** Serves MCP on the application's own server. */
  readonly http?: boolean | RouteOptions;
  /** Hosts the app for the gateways on this machine, and logs its claim code. */
  readonly listen?: boolean | ListenOptions;
}

/** What `TesseronModule.forRootAsync()` takes. */
export interface TesseronModuleAsyncOptions
  extends
    Pick<ModuleMetadata, 'imports'>,
    Pick<FactoryProvider<TesseronModuleOptions>, 'inject' | 'useFactory'> {}

export const OPTION_NAMES = [
  'id',
  'name',
  'description',
  'version',
  'iconUrl',
  'title',
  'icons',
  'origin',
  'onError',
  'http',
  'listen',
] as const;

/** The options of a way in, or `undefined` if it is off. */
export function wayIn<T extends object>(name: string, option: boolean | T = false): T | undefined {
  // The text 'false', from an environment variable, must not open one.
  const isValid = typeof option === 'boolean' || isRecord(option);
  ensure(isValid, 'TesseronModule', `${name} must be true, false or an object of options`);
  return option === true ? ({} as T) : option || undefined;
}
