import { Logger } from '@nestjs/common';
import { firstValueFrom, share, Subscription } from 'rxjs';
import { internalsOf, type App, type HandleOptions } from '../core/app/app.js';
import type { ListenOptions, ListenState } from '../node/host/host-endpoint.js';
import { hostApp$ } from '../node/host/listen.js';
import { ErrorCode, TesseronError } from '../protocol/errors.js';
import { after } from '../util/deadline.js';
import { httpRequests } from './platform-request.js';

const logger = new Logger('Tesseron');

function announce(state: ListenState): void {
  if (state.status === 'unclaimed') logger.log(`Give your agent the claim code ${state.claimCode}`);
  if (state.status === 'claimed') logger.log(`${JSON.stringify(state.agent.name)} is connected`);
}

/** The app's host for the gateways on this machine. */
export class GatewayHost {
  readonly #hosting = new Subscription();
  readonly #openCalls = new Set<string>();

  constructor(
    private readonly app: App,
    private readonly options: ListenOptions,
    private readonly masking: Pick<HandleOptions, 'maskErrors'>,
  ) {}

  /** Resolves once it listens, and rejects if it cannot. */
  async start(): Promise<void> {
    const { app } = this;
    this.#hosting.add(
      app.events$.subscribe(({ type, invocationId }) => {
        if (type === 'started' && !httpRequests.getStore()) this.#openCalls.add(invocationId);
        if (type === 'settled') this.#openCalls.delete(invocationId);
      }),
    );
    const states$ = hostApp$(app, this.options, this.masking).pipe(share());
    const started = firstValueFrom(states$);
    this.#hosting.add(states$.subscribe({ next: announce, error: internalsOf(app).onError }));
    await started;
  }

  /** Takes no new calls, lets open ones finish for `drainMs`, and cancels the rest. */
  async drain(drainMs: number): Promise<void> {
    const draining = new Set(this.#openCalls);
    const refusal = this.app.use(({ ctx }, next) => {
      if (httpRequests.getStore() || draining.has(ctx.invocationId)) return next();
      throw new TesseronError(ErrorCode.TransportClosed, 'The application is shutting down');
    });
    await new Promise<void>((resolve) => {
      const resolveIfIdle = (): void => void (this.#openCalls.size === 0 && resolve());
      this.#hosting.add(after(drainMs, resolve));
      this.#hosting.add(this.app.events$.subscribe(resolveIfIdle));
      resolveIfIdle();
    });
    this.#hosting.unsubscribe();
    refusal.unsubscribe();
  }
}
