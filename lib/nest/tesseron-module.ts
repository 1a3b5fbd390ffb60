import type { DynamicModule, OnModuleDestroy } from '@nestjs/common';
import {
  ApplicationConfig,
  ExternalContextCreator,
  HttpAdapterHost,
  ModulesContainer,
} from '@nestjs/core';
import { Application } from './application.js';
import type { TesseronModuleAsyncOptions, TesseronModuleOptions } from './options.js';

/**
 * The token of the `App`, which any module can inject.
 *
 * ```ts
 * constructor(@Inject(TESSERON_APP) app: App) {
 *   app.use(audit);
 * }
 * ```
 */
export const TESSERON_APP: unique symbol = Symbol.for('tesseron-rx.nest.app');

const OPTIONS = Symbol('TesseronModuleOptions');
const DRAIN = Symbol('TesseronDrain');

/** It is global, so Nest starts it before other modules, and destroys it after them. */
class TesseronCoreModule {}

/**
 * Offers the application's `@AgentAction`, `@AgentResource` and `@AgentPrompt` methods to agents.
 *
 * ```ts
 * imports: [TesseronModule.forRoot({ id: 'shop', name: 'Shop', http: true })]
 * ```
 */
export class TesseronModule {
  /** Import it once, in the root module. */
  static forRoot(options: TesseronModuleOptions): DynamicModule {
    return TesseronModule.forRootAsync({ useFactory: () => options });
  }

  /**
   * The same, with options that come from other providers.
   *
   * ```ts
   * TesseronModule.forRootAsync({
   *   imports: [SettingsModule],
   *   inject: [Settings],
   *   useFactory: (settings: Settings) => ({ id: 'shop', name: 'Shop', http: settings.mcp }),
   * });
   * ```
   */
  static forRootAsync({ imports, inject, useFactory }: TesseronModuleAsyncOptions): DynamicModule {
    const core: DynamicModule = {
      module: TesseronCoreModule,
      global: true,
      imports,
      providers: [
        { provide: OPTIONS, inject, useFactory },
        {
          provide: Application,
          inject: [
            OPTIONS,
            HttpAdapterHost,
            ModulesContainer,
            ApplicationConfig,
            ExternalContextCreator,
          ],
          useFactory: (...args: ConstructorParameters<typeof Application>) =>
            new Application(...args),
        },
        { provide: TESSERON_APP, inject: [Application], useFactory: ({ app }: Application) => app },
      ],
      exports: [Application, TESSERON_APP],
    };
    // From a module that is not global, the drain comes before any global one is destroyed.
    const useDrain = (application: Application): OnModuleDestroy => ({
      onModuleDestroy: () => application.drain(),
    });
    return {
      module: TesseronModule,
      imports: [core],
      providers: [{ provide: DRAIN, inject: [Application], useFactory: useDrain }],
    };
  }
}
