import {
  Logger,
  type BeforeApplicationShutdown,
  type OnApplicationBootstrap,
  type OnModuleInit,
} from '@nestjs/common';
import type {
  ApplicationConfig,
  ExternalContextCreator,
  HttpAdapterHost,
  ModulesContainer,
} from '@nestjs/core';
import { createApp, internalsOf, type App } from '../core/app/app.js';
import type { FailureSettings } from '../core/call/failures.js';
import { resolveOptions } from '../mcp/http/options.js';
import type { ListenOptions } from '../node/host/host-endpoint.js';
import { DEFAULT_LIMITS } from '../protocol/limits.js';
import { messageOf } from '../protocol/message-of.js';
import { Shutdown } from '../util/operators/shutdown.js';
import { reportUnknownOptions } from '../util/unknown-options.js';
import { hostForGateways } from './gateway-host.js';
import { markedMethodsIn } from './methods/discovery.js';
import { showErrorsAsNest } from './methods/failures.js';
import { offersOf } from './methods/offers.js';
import { OPTION_NAMES, wayIn, type TesseronModuleOptions } from './options.js';
import { McpRoute } from './route/mcp-route.js';

function logError(error: unknown): void {
  const origin = (error as Error | undefined)?.cause ?? error;
  Logger.error(messageOf(error), (origin as Error | undefined)?.stack, 'Tesseron');
}

/** The app of one Nest application, and its ways in. */
export class Application
  implements OnModuleInit, OnApplicationBootstrap, BeforeApplicationShutdown
{
  readonly app: App;
  readonly #failures: FailureSettings;
  /** The HTTP route and the gateway's host share this, so that their calls end together. */
  readonly #shutdown: Shutdown;
  readonly #route: McpRoute | undefined;
  readonly #listen: ListenOptions | undefined;

  constructor(
    options: TesseronModuleOptions,
    adapterHost: HttpAdapterHost,
    private readonly modules: ModulesContainer,
    private readonly config: ApplicationConfig,
    private readonly contextCreator: ExternalContextCreator,
  ) {
    const app = (this.app = createApp({ ...options, onError: options.onError ?? logError }));
    const { onError } = internalsOf(app);
    reportUnknownOptions('TesseronModule', options, OPTION_NAMES, onError);
    const [http, listen] = [wayIn('http', options.http), wayIn('listen', options.listen)];
    const maskErrors = http?.maskErrors ?? true;
    this.#failures = { onError, maskErrors, nesting: DEFAULT_LIMITS.nesting };
    this.#route = http && new McpRoute(app, { ...http, maskErrors }, adapterHost);
    this.#shutdown = this.#route?.shutdown ?? new Shutdown(resolveOptions({}));
    this.#listen = listen;
    app.use(({ action }, next) => next().pipe(showErrorsAsNest(action.name, this.#failures)));
  }

  onModuleInit(): void {
    const nest = { config: this.config, contextCreator: this.contextCreator };
    this.app.register(...offersOf(markedMethodsIn(this.modules), nest, this.#failures));
    this.#route?.mount();
  }

  async onApplicationBootstrap(): Promise<void> {
    this.#route?.start();
    if (this.#listen)
      await hostForGateways(this.app, this.#listen, this.#failures.maskErrors, this.#shutdown);
  }

  beforeApplicationShutdown(): void {
    this.#route?.release();
  }

  async drain(): Promise<void> {
    await this.#shutdown.stop();
    await this.#route?.endResponses();
  }
}
