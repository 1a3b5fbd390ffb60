import {
  endWith,
  ignoreElements,
  map,
  Observable,
  of,
  Subscription,
  take,
  tap,
  type OperatorFunction,
  type Subscriber,
} from 'rxjs';
import { ErrorCode, notSubscribable, TesseronError } from '../../protocol/errors.js';
import {
  notificationFrame,
  requestFrame,
  resultFrame,
  type Frame,
  type FrameId,
} from '../../protocol/frames.js';
import { isRecord, withoutUndefined } from '../../protocol/json-values.js';
import { EXACT } from '../../tools/mcp-shapes.js';
import { after } from '../../util/operators/deadline.js';
import { clientFacts, SESSION_REVISIONS, unaskable } from '../client-facts.js';
import { invalidParams, McpCode, McpError, ResourceNotFound } from '../errors.js';
import { META, textParam, type McpParams } from '../messages.js';
import { capabilitiesOf, commonMethodFor, onceInUse } from '../methods/common.js';
import { toRequester, type Era, type McpMethod, type Requester } from '../requester.js';
import { findResource, scopesLackingFor } from '../state/listener.js';
import { LOG_LEVELS, resultStep, toNotification, type QuestionStep, type Step } from '../steps.js';
import { forRevision, questionFor } from './older-revisions.js';
import type { Session } from './sessions.js';

/** A request that comes before any `initialize` is served as if its client could do nothing. */
const UNKNOWN_CLIENT = clientFacts(SESSION_REVISIONS[0]!);

const initialize: McpMethod = (params, { server, owner, connection }) => {
  const { protocolVersion, capabilities, clientInfo } = params;
  if (typeof protocolVersion !== 'string' || !isRecord(capabilities) || !isRecord(clientInfo))
    throw invalidParams('initialize needs a protocolVersion, capabilities and a clientInfo', {
      status: 400,
    });
  const revision =
    SESSION_REVISIONS.find((known) => known === protocolVersion) ?? UNKNOWN_CLIENT.revision;
  const client = clientFacts(revision, clientInfo, capabilities);
  const { info, instructions, gateway } = server.settings;
  const result = {
    protocolVersion: revision,
    capabilities: capabilitiesOf(server),
    serverInfo: info,
    instructions,
  };
  return server.sessions.open$(owner, client).pipe(
    tap((session) => {
      connection.onSession(session);
      // The gateway starts its work once the answer is out.
      if (gateway) session.add(after(0, () => void gateway.onUse(client)));
    }),
    map(() => resultStep(withoutUndefined(forRevision('initialize', result, revision)))),
  );
};

/** A method that changes the session, and answers with nothing. */
const inSession =
  (
    change$: (session: Session, params: McpParams, requester: Requester) => Observable<unknown>,
  ): McpMethod =>
  (params, requester) => {
    const { session } = requester.connection;
    if (!session) throw new McpError(ErrorCode.InvalidRequest, 'Send initialize first');
    return change$(session, params, requester).pipe(ignoreElements(), endWith(resultStep({})));
  };

const subscribe = inSession((session, params, { apps }) => {
  const uri = textParam(params, 'uri');
  const found = findResource(apps, uri);
  if (!found) throw new ResourceNotFound(uri);
  if (!found.resource.subscribable)
    throw invalidParams(`Resource not subscribable: ${uri}`, {
      cause: notSubscribable(found.resource.name),
    });
  const lacking = scopesLackingFor(found);
  if (lacking) throw lacking;
  return session.subscribe$(uri);
});

const setLevel = inSession((session, { level }) => {
  if (!LOG_LEVELS.includes(level))
    throw invalidParams(`level must be one of ${LOG_LEVELS.join(', ')}`);
  return session.setLogLevel$(level);
});

const METHODS = new Map<string, McpMethod>([
  ['initialize', initialize],
  ['ping', () => of(resultStep({}))],
  ['logging/setLevel', setLevel],
  ['resources/subscribe', onceInUse(subscribe)],
  [
    'resources/unsubscribe',
    inSession((session, params) => session.unsubscribe$(textParam(params, 'uri'))),
  ],
]);

/** A client's SDK rejects an answer of the wrong shape with -32602, before we see it. */
const toQuestionError = ({ code, message }: TesseronError): TesseronError =>
  new TesseronError(
    code === ErrorCode.InvalidParams ? code : ErrorCode.InternalError,
    `The agent did not answer: ${message}`,
  );

/** Sends a question as a request of the server's. Ending it unanswered tells the client so. */
function ask(
  { request, asker, standing }: QuestionStep,
  { connection, client, isExact, progressToken }: Requester,
  frames: Subscriber<Frame>,
): Subscription {
  let requestId: FrameId | undefined;
  const withdraw = (): void =>
    frames.next(notificationFrame('notifications/cancelled', { requestId }));
  return connection.questions
    .request$((id) => {
      requestId = id;
      const marked = isExact && { _meta: { [EXACT.call]: progressToken } };
      frames.next(
        requestFrame(id, request.method, { ...questionFor(client.revision, request), ...marked }),
      );
    })
    .pipe(
      take(1),
      tap({
        next: () => (requestId = undefined),
        unsubscribe: () => requestId !== undefined && withdraw(),
      }),
      map(({ result, error, principal }) => {
        standing.principal = principal;
        if (error) throw toQuestionError(error);
        return result;
      }),
    )
    .subscribe(asker);
}

const toFrames =
  (requester: Requester): OperatorFunction<Step, Frame> =>
  (steps$) =>
    new Observable((frames) => {
      const { id, method } = requester.request;
      // The questions are withdrawn before the request ends, since its stream ends with it.
      const questions = new Subscription();
      return steps$.subscribe({
        next(step) {
          if (step.type === 'question') return questions.add(ask(step, requester, frames));
          if (step.type === 'result') {
            questions.unsubscribe();
            return frames.next(
              resultFrame(id, forRevision(method, step.result, requester.client.revision)),
            );
          }
          const logLevel = requester.connection.session?.logLevel ?? requester.logLevel;
          const notification = toNotification(step, { ...requester, logLevel });
          if (notification) frames.next(notification);
        },
        error(error: unknown) {
          questions.unsubscribe();
          const isNotFound = error instanceof ResourceNotFound;
          frames.error(
            isNotFound
              ? new McpError(McpCode.ResourceNotFound, error.message, error.details)
              : error,
          );
        },
        complete() {
          questions.unsubscribe();
          frames.complete();
        },
      });
    });

/** The revisions up to 2025-11-25: a client has a session, and takes requests from the server. */
export const era2025: Era = {
  requesterOf(request, connection) {
    const { session, http, transportClosed$ } = connection;
    const greeted = session?.client ?? UNKNOWN_CLIENT;
    // Each call of `mcpClient` has its own handlers, and so says what it can be asked.
    const declared = request.meta[EXACT.wanted] === true && request.meta[META.capabilities];
    const known = declared
      ? { ...clientFacts(greeted.revision, {}, declared), agent: greeted.agent }
      : greeted;
    const client = http?.takesEvents === false ? unaskable(known) : known;
    return toRequester(request, connection, {
      client,
      closed$: transportClosed$,
      logLevel: 'debug',
    });
  },
  methodFor: (requester) => METHODS.get(requester.request.method) ?? commonMethodFor(requester),
  toFrames,
};
