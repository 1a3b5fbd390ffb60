import {
  BehaviorSubject,
  concat,
  endWith,
  filter,
  map,
  Observable,
  of,
  pipe,
  Subject,
  takeUntil,
} from 'rxjs';
import { LONGEST_URI } from '../../core/resources/uri-template.js';
import { ErrorCode } from '../../protocol/errors.js';
import { resultFrame, type Frame } from '../../protocol/frames.js';
import { isRecord, recordOf, withoutUndefined } from '../../protocol/json-values.js';
import { holdWhile } from '../../rpc/hold-while.js';
import { EXACT } from '../../tools/mcp-shapes.js';
import { jsonBytes } from '../../tools/results/message-size.js';
import { clientFacts, MODERN_REVISION, TASKS_EXTENSION } from '../client-facts.js';
import { invalidParams, McpCode, McpError, quoted } from '../errors.js';
import type { Asked } from '../held/parked-calls.js';
import { META, recordParam, textParam } from '../messages.js';
import { capabilitiesOf, commonMethodFor } from '../methods/common.js';
import { awaitTask$, TASK_METHODS } from '../methods/tasks.js';
import { asToolErrors } from '../methods/tool-results.js';
import { toRequester, type Era, type McpMethod, type Requester } from '../requester.js';
import { findResource, Listener, LISTS, scopesLackingFor } from '../state/listener.js';
import {
  LOG_LEVELS,
  resultStep,
  toNotification,
  type NoticeStep,
  type QuestionStep,
  type Step,
} from '../steps.js';
import { checkParamHeaders } from './headers.js';

/** The results that a client could cache. Ours depend on who asks, and may change at any time. */
const CACHEABLE = new Set([
  'server/discover',
  'tools/list',
  'prompts/list',
  'resources/list',
  'resources/templates/list',
  'resources/read',
]);

const MOST_OTHER_BYTES = 32 * 1024;
const NOT_CACHED = { ttlMs: 0, cacheScope: 'private' };

const discover: McpMethod = (_, { server }) => {
  const { instructions, gateway } = server.settings;
  const capabilities = {
    ...capabilitiesOf(server),
    ...(!gateway && { extensions: { [TASKS_EXTENSION]: {} } }),
  };
  return of(
    resultStep(
      withoutUndefined({ supportedVersions: [MODERN_REVISION], capabilities, instructions }),
    ),
  );
};

/** Tells of what the client asks for, as far as it can be watched, until the server stops. */
const listen: McpMethod = (
  { notifications: asked },
  { server, owner, apps, connection, request },
) => {
  const uris: unknown = recordOf(asked).resourceSubscriptions ?? [];
  if (!isRecord(asked) || !Array.isArray(uris) || uris.some((uri) => typeof uri !== 'string'))
    throw invalidParams('notifications must be a subscription filter');
  if (connection.http?.takesEvents === false)
    throw new McpError(ErrorCode.InvalidRequest, 'To listen, accept text/event-stream', {
      status: 406,
    });
  const wanted = [...new Set(uris as string[])].filter((uri) => uri.length <= LONGEST_URI);
  // A listen keeps its request for as long as it lasts, and only its URIs count towards a limit.
  if (jsonBytes(request.params) + jsonBytes(request.id) - jsonBytes(wanted) > MOST_OTHER_BYTES)
    throw invalidParams(
      `This listen is too large: a URI may have ${LONGEST_URI} characters, and the rest may take ${MOST_OTHER_BYTES} bytes`,
    );

  const { gateway, warn } = server.settings;
  const lists = LISTS.filter(
    (list) => asked[`${list}ListChanged`] === true && !(gateway && list === 'prompts'),
  );
  const _meta = { [META.subscriptionId]: request.id };

  function canWatch(uri: string): boolean {
    const found = findResource(apps, uri);
    const lacking = found && scopesLackingFor(found);
    if (lacking) throw lacking;
    // The gateway's apps come and go, so a URI may name one that is yet to be claimed.
    return found?.resource.subscribable ?? (!!gateway && uri.startsWith('tesseron://'));
  }

  const notices$ = new Observable<Step>((subscriber) => {
    subscriber.add(server.subscriptions.take(owner, Math.max(1, wanted.length)));
    const watched = wanted.filter(canWatch);
    const notifications = {
      ...Object.fromEntries(lists.map((list) => [`${list}ListChanged`, true])),
      ...(watched.length > 0 && { resourceSubscriptions: watched }),
    };
    const send = (notice: NoticeStep): void =>
      subscriber.next({ ...notice, params: { ...notice.params, _meta } });
    // Nothing may come before the acknowledgement, which waits until every watch is live.
    const isStarting$ = new BehaviorSubject(true);
    const changes$ = new Subject<NoticeStep>();
    subscriber.add(changes$.pipe(holdWhile(isStarting$)).subscribe(send));
    const listener = new Listener(connection, lists, (notice) => changes$.next(notice), warn);
    subscriber.add(listener);
    return concat(...watched.map((uri) => listener.watch(uri))).subscribe({
      complete() {
        send({
          type: 'notice',
          method: 'notifications/subscriptions/acknowledged',
          params: { notifications },
        });
        isStarting$.next(false);
      },
    });
  });
  return notices$.pipe(takeUntil(server.shutdown.closed$), endWith(resultStep({ _meta })));
};

/** A question ends its request, so a call that asks one is parked until the client comes back. */
const inRounds =
  (method: McpMethod): McpMethod =>
  (params, requester) => {
    const { server, owner, connection, request } = requester;
    checkParamHeaders(requester);
    const asked: Asked = {
      // It is taken now, since the handler may change its input.
      text: JSON.stringify([request.method, params.name, params.arguments ?? {}]),
      otherChars: () => jsonBytes([request.id, { ...params, arguments: undefined }]),
    };
    if ((params.requestState ?? undefined) === undefined)
      return server.parked.start$(owner, asked, method(params, requester));
    const answers = recordParam(params, 'inputResponses');
    const isCancel = request.meta[EXACT.cancel] === true;
    const back = { owner, answers, principal: connection.principal, isCancel };
    return server.parked.resume$(textParam(params, 'requestState'), asked, back, (taskId) =>
      awaitTask$({ taskId, cancel: isCancel }, requester).pipe(asToolErrors(requester)),
    );
  };

const METHODS = new Map<string, McpMethod>([
  ['server/discover', discover],
  ['subscriptions/listen', listen],
]);

export const CALLING_METHODS = ['tools/call', 'prompts/get'];

function toFrame(step: Exclude<Step, QuestionStep>, requester: Requester): Frame | undefined {
  if (step.type !== 'result') return toNotification(step, requester);
  const { id, method } = requester.request;
  const result = Object.assign(
    { resultType: 'complete' },
    CACHEABLE.has(method) ? NOT_CACHED : undefined,
    step.result,
  ) as { _meta?: object };
  const _meta: Record<string, unknown> = { ...result._meta };
  if (requester.isExact) _meta[EXACT.wanted] = true;
  _meta[META.serverInfo] = requester.server.settings.info;
  result._meta = _meta;
  return resultFrame(id, result);
}

/** The revision 2026-07-28: each request stands alone, and the server sends none of its own. */
export const era2026: Era = {
  requesterOf(request, connection) {
    const {
      [META.revision]: requested,
      [META.capabilities]: declared,
      [META.logLevel]: logLevel,
    } = request.meta;
    if (typeof requested !== 'string' || !isRecord(declared))
      throw invalidParams(`_meta needs ${META.revision} and ${META.capabilities}`, { status: 400 });
    if (requested !== MODERN_REVISION)
      throw new McpError(
        McpCode.UnsupportedRevision,
        `Unsupported protocol version: ${quoted(requested)}`,
        {
          data: { supported: [MODERN_REVISION], requested: quoted(requested) },
          status: 400,
        },
      );
    if (logLevel !== undefined && !LOG_LEVELS.includes(logLevel))
      throw invalidParams(`${META.logLevel} must be one of ${LOG_LEVELS.join(', ')}`, {
        status: 400,
      });
    const client = clientFacts(requested, request.meta[META.clientInfo], declared);
    // A call may outlive its connection, whose loss only cancels the request that it carries.
    return toRequester(request, connection, {
      client,
      closed$: connection.server.shutdown.closed$,
      logLevel,
    });
  },

  methodFor(requester) {
    const name = requester.request.method;
    const tasks = requester.server.settings.gateway ? undefined : TASK_METHODS;
    const method = commonMethodFor(requester) ?? METHODS.get(name) ?? tasks?.get(name);
    return method && CALLING_METHODS.includes(name) ? inRounds(method) : method;
  },

  toFrames: (requester) =>
    pipe(
      map((step: Step) => toFrame(step as Exclude<Step, QuestionStep>, requester)),
      filter(Boolean),
    ),
};
