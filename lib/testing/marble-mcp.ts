import {
  concat,
  defer,
  EMPTY,
  filter,
  map,
  mergeMap,
  of,
  Subject,
  takeUntil,
  tap,
  type Observable,
} from 'rxjs';
import type { App } from '../core/app/app.js';
import { MODERN_REVISION, SESSION_REVISIONS, TASKS_EXTENSION } from '../mcp/client-facts.js';
import { META } from '../mcp/messages.js';
import { ownSession, type McpSessionOptions } from '../mcp/own-server.js';
import { ensure } from '../protocol/errors.js';
import { requestFrame, type Frame } from '../protocol/frames.js';
import { isRecord, recordOf } from '../protocol/json-values.js';
import type { Agent } from '../protocol/shapes.js';
import { Reply } from './agent-frames.js';
import { NO_PROMISES } from './marble-session.js';
import { TEST_AGENT, throughJson } from './wire.js';

/** The options of `marbleMcp()`. */
export interface MarbleMcpOptions extends McpSessionOptions {
  /** Default: 2026. */
  readonly era?: 2025 | 2026;
  /** Default: both sampling and elicitation, and no tasks extension. */
  readonly capabilities?: { sampling?: boolean; elicitation?: boolean; tasks?: boolean };
  readonly agent?: Agent;
}

type Fields = Record<string, unknown>;

/** A question that the marbles have yet to answer. */
interface OpenQuestion {
  /** The id of the request that asked it, as far as the wire tells. */
  readonly callId?: unknown;
  /** The frame that carries its answer. */
  readonly answerWith: (body: Fields) => object;
}

/** Leaves out what every 2026 result repeats, and the state that differs from run to run. */
function withoutEnvelope({
  resultType,
  ttlMs,
  cacheScope,
  requestState,
  _meta,
  ...rest
}: Fields): Fields {
  const { [META.serverInfo]: serverInfo, ...meta } = recordOf(_meta);
  return {
    ...(resultType !== undefined && resultType !== 'complete' && { resultType }),
    ...(cacheScope === undefined && ttlMs !== undefined && { ttlMs }),
    ...rest,
    ...(Object.keys(meta).length > 0 && { _meta: meta }),
  };
}

/**
 * What an app's MCP server sends, for the client's side as marbles. `|` is the transport closing.
 * It makes the handshake of 2025, and fills in the `_meta` of 2026. An answer such as `mcp.accept()`
 * goes to the oldest open question: in 2026, as the next round of its call.
 *
 * ```ts
 * const client$ = hot('c', { c: mcp.call('ping') });
 * expectObservable(marbleMcp(app, client$)).toBe('r', { r: mcp.result('pong') });
 * ```
 */
export function marbleMcp(
  app: App,
  client$: Observable<unknown>,
  options: MarbleMcpOptions = {},
): Observable<Frame> {
  const { era = 2026, agent = TEST_AGENT } = options;
  ensure(era === 2025 || era === 2026, 'marbleMcp()', 'era must be 2025 or 2026');
  const { sampling = true, elicitation = true, tasks = false } = options.capabilities ?? {};
  const clientInfo = { name: agent.id, title: agent.name, version: '0.0.0' };
  const capabilities = {
    ...(sampling && { sampling: {} }),
    ...(elicitation && { elicitation: { form: {}, url: {} } }),
    ...(tasks && { extensions: { [TASKS_EXTENSION]: {} } }),
  };
  const envelope = {
    [META.revision]: MODERN_REVISION,
    [META.capabilities]: capabilities,
    [META.clientInfo]: clientInfo,
    [META.logLevel]: 'debug',
  };
  const initialize = requestFrame('initialize', 'initialize', {
    protocolVersion: SESSION_REVISIONS[0],
    capabilities,
    clientInfo,
  });

  return defer(() => {
    const requests = new Map<unknown, Fields>();
    let questions: (OpenQuestion & { id?: unknown })[] = [];

    function toSent(marble: unknown): unknown {
      if (marble instanceof Reply) {
        const question = questions.find(
          ({ callId }) => (marble.invocationId ?? callId) === callId || callId === undefined,
        );
        if (!question) throw new Error('The marbles answer a question, but none is open');
        // The next round asks again what this one leaves unanswered.
        questions = questions.filter(
          (other) => other !== question && (era === 2025 || other.callId !== question.callId),
        );
        return throughJson(question.answerWith(marble.body as Fields));
      }
      const frame = throughJson(marble ?? null);
      if (era === 2025 || !isRecord(frame) || frame.id === undefined || !frame.method) return frame;
      const { _meta, ...params } = recordOf(frame.params);
      const isWatch = frame.method === 'resources/subscribe';
      const asked = isWatch ? { notifications: { resourceSubscriptions: [params.uri] } } : params;
      const sent = {
        ...frame,
        method: isWatch ? 'subscriptions/listen' : frame.method,
        params: { ...asked, _meta: { ...envelope, ...recordOf(_meta) } },
      };
      requests.set(frame.id, throughJson(sent));
      return sent;
    }

    function toShown(frame: Frame): Frame {
      if ('method' in frame) {
        const { id, ...call } = frame;
        const isWithdrawal = call.method === 'notifications/cancelled';
        if (id !== undefined)
          questions.push({ id, answerWith: (body) => ({ jsonrpc: '2.0', id, ...body }) });
        if (isWithdrawal)
          questions = questions.filter(
            (question) => question.id !== recordOf(call.params).requestId,
          );
        return isWithdrawal ? { ...call, params: {} } : call;
      }
      if (!('result' in frame)) return frame;
      const { inputRequests, requestState } = recordOf(frame.result);
      const request = requests.get(frame.id);
      for (const key of requestState === undefined ? [] : Object.keys(recordOf(inputRequests)))
        questions.push({
          callId: frame.id,
          answerWith: ({ result }) => ({
            ...request,
            params: {
              ...recordOf(request?.params),
              requestState,
              inputResponses: { [key]: result ?? null },
            },
          }),
        });
      return { ...frame, result: withoutEnvelope(recordOf(frame.result)) };
    }

    // A mistake in the marbles must fail the test, and not just close the session.
    const mistake$ = new Subject<never>();
    const sent$ = client$.pipe(
      map(toSent),
      tap({ error: (error: unknown) => mistake$.error(error) }),
    );
    return concat(era === 2025 ? of(initialize) : EMPTY, sent$).pipe(
      ownSession(app, { ...options, promiseError: new Error(NO_PROMISES) }),
      mergeMap((frames) => [throughJson(frames)].flat()),
      filter(({ id }) => id !== 'initialize'),
      map(toShown),
      takeUntil(mistake$),
    );
  });
}
