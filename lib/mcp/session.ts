import { map, merge, NEVER, noop, Observable, Subject, type OperatorFunction } from 'rxjs';
import type { Principal } from '../core/app/principal.js';
import type { Frame } from '../protocol/frames.js';
import { PendingRequests } from '../rpc/pending-requests.js';
import { drainQueue } from '../util/drain-queue.js';
import { Shutdown } from '../util/operators/shutdown.js';
import type { Session } from './2025/sessions.js';
import { answerMessages } from './answer-messages.js';
import {
  awaitsAnswer,
  readMessage,
  type McpAnswer,
  type McpMessage,
  type Outgoing,
} from './messages.js';
import type { Connection } from './requester.js';
import { ANYONE, type Server } from './server.js';
import { ofEachApp$ } from './state/listener.js';
import { logStep, toNotification } from './steps.js';

/** What a client is sent: one frame, or the answers to its batch. */
export type McpFrame = Frame | Frame[];

export interface StreamOptions extends Pick<Connection, 'handled$' | 'observe'> {
  readonly principal?: Principal | undefined;
}

/** The answers to a batch go together, once the last of its requests has ended. */
interface Batch {
  unanswered: number;
  readonly answers: Frame[];
}

/**
 * MCP for one client on a stream of its own, from its parsed frames to the server's. Each
 * subscription has its own server, which `start` makes. The end of the source closes that server.
 */
export function streamSession(
  start: (shutdown: Shutdown) => Server,
  { principal, handled$, observe }: StreamOptions = {},
): OperatorFunction<unknown, McpFrame> {
  return (inbound$) =>
    new Observable((outbound) => {
      const shutdown = new Shutdown();
      outbound.add(shutdown);
      const server = start(shutdown);
      const { appsFor, limits, warn } = server.settings;
      const transportClosed$ = shutdown.closed$;
      const { enqueue, atomically } = drainQueue();
      const messages$ = new Subject<McpMessage>();
      const batches = new WeakMap<McpMessage, Batch>();

      const connection = {
        server,
        principal,
        owner: principal?.id ?? ANYONE,
        apps: appsFor(principal),
        laterApps$: NEVER,
        transportClosed$,
        questions: new PendingRequests<McpAnswer>(transportClosed$),
        session: undefined as Session | undefined,
        onSession,
        handled$,
        observe,
        atomically,
      };

      function send(frame: McpFrame | undefined): void {
        if (frame && !transportClosed$.ended) atomically(() => outbound.next(frame));
      }

      /** The stream carries a session's notices, and the logs that belong to no call. */
      function onSession(session: Session): void {
        const { apps } = connection;
        const logs$ = ofEachApp$(apps, ({ info, logs$ }) =>
          logs$.pipe(map((entry) => logStep(entry, info.id))),
        );
        connection.session?.end$().subscribe({ error: noop });
        connection.session?.unsubscribe();
        connection.session = session;
        session.add(
          merge(session.notices$(connection, !server.settings.gateway), logs$).subscribe((step) =>
            send(toNotification(step, session)),
          ),
        );
      }

      function deliver({ frame, ends }: Outgoing): void {
        const batch = ends && batches.get(ends);
        if (!batch) return send(frame);
        if (frame) batch.answers.push(frame);
        if (--batch.unanswered === 0 && batch.answers.length > 0) send(batch.answers);
      }

      function receive(frame: unknown): void {
        const isBatch = Array.isArray(frame) && frame.length > 0;
        const messages = (isBatch ? frame : [frame]).map((one) => readMessage(one, limits.nesting));
        if (isBatch) {
          const batch = { unanswered: messages.filter(awaitsAnswer).length, answers: [] };
          for (const message of messages) batches.set(message, batch);
        }
        for (const message of messages) {
          if (message.kind === 'invalid' && message.id === undefined) warn(message.error);
          messages$.next(message);
        }
      }

      function close(): void {
        shutdown.unsubscribe();
        outbound.complete();
      }

      outbound.add(messages$.pipe(answerMessages(connection)).subscribe(deliver));
      return inbound$.subscribe({
        next: (frame) => enqueue(() => receive(frame)),
        error(error: unknown) {
          warn(error);
          enqueue(close);
        },
        complete: () => enqueue(close),
      });
    });
}
