import { map, Observable, Subject } from 'rxjs';
import type { App } from '../core/app/app.js';
import type { Frame, FrameId } from '../protocol/frames.js';
import { resolveLimits } from '../protocol/limits.js';
import { ALL_CAPABILITIES, type Agent, type Capabilities } from '../protocol/shapes.js';
import { stringifyFrame } from '../rpc/json.js';
import { serve$ } from '../tesseron/host/serve.js';
import type { SessionOptions } from '../tesseron/host/session.js';
import { Reply, welcome } from './agent-frames.js';
import { TEST_AGENT, throughJson } from './wire.js';

/** The options of `marbleSession()`. */
export interface MarbleOptions extends Pick<SessionOptions, 'limits' | 'principal'> {
  /** Default: all four. */
  readonly capabilities?: Partial<Capabilities>;
  readonly agent?: Agent;
  /** With `false`, the marbles answer every question, even if the app has a dialog that always asks. */
  readonly dialogs?: boolean;
  /** Shows the hello, and leaves the `welcome()` to the marbles. */
  readonly handshake?: boolean;
}

export const NO_PROMISES =
  'A Promise cannot run in virtual time, and this handler, validator or read returned one. ' +
  "Return an Observable, or test it with testAgent from 'tesseron-rx/testing'.";

/**
 * An app's outbound frames, for the agent's side as marbles. `|` is the transport closing.
 * Questions come out with no request id, and an answer such as `accept()` goes to the oldest open
 * one.
 *
 * ```ts
 * const agent$ = hot('i', { i: invoke('ping') });
 * expectObservable(marbleSession(app, agent$)).toBe('r', { r: result('pong') });
 * ```
 */
export function marbleSession(
  app: App,
  agent$: Observable<unknown>,
  options: MarbleOptions = {},
): Observable<Frame> {
  const { capabilities, agent = TEST_AGENT, handshake = false } = options;
  const limits = resolveLimits(options.limits);
  return new Observable((outbound) => {
    const questions = new Map<FrameId, string | undefined>();

    function send(original: Frame): void {
      const frame = JSON.parse(stringifyFrame(original, limits.nesting)) as Frame;
      if (!('method' in frame)) {
        // The builders give an invoke the id of its invocation, whose questions end with it.
        for (const [id, asker] of questions) if (asker === frame.id) questions.delete(id);
        return outbound.next(frame);
      }
      const { id, ...call } = frame;
      if (id !== undefined)
        questions.set(id, (call.params as { invocationId?: string }).invocationId);
      if (handshake || call.method !== 'tesseron/hello') outbound.next(call);
    }

    function toFrame(marble: unknown): unknown {
      if (!(marble instanceof Reply)) return throughJson(marble ?? null);
      const [id] =
        [...questions].find(([, asker]) => (marble.invocationId ?? asker) === asker) ?? [];
      if (id === undefined)
        outbound.error(new Error('The marbles answer a question, but none is open'));
      questions.delete(id ?? null);
      return throughJson({ jsonrpc: '2.0', id, ...marble.body });
    }

    const inbound$ = new Subject<unknown>();
    const host = serve$(
      app,
      { inbound$, send },
      {
        limits,
        principal: options.principal,
        dialogs: options.dialogs,
        promiseError: new Error(NO_PROMISES),
        inMemory: true,
      },
    );
    outbound.add(host.subscribe({ complete: () => outbound.complete() }));
    if (!handshake)
      inbound$.next(
        toFrame(welcome({ agent, capabilities: { ...ALL_CAPABILITIES, ...capabilities } })),
      );
    return agent$.pipe(map(toFrame)).subscribe(inbound$);
  });
}
