import {
  defaultIfEmpty,
  defer,
  EMPTY,
  expand,
  filter,
  forkJoin,
  Subject,
  Subscription,
  switchMap,
  tap,
  type Observable,
} from 'rxjs';
import type { ContentPart, ToolResult } from '../../core/app/tool-result.js';
import { progressCeiling } from '../../core/call/progress-ceiling.js';
import { errorOf } from '../../mcp/errors.js';
import type { HttpHeaders } from '../../mcp/http/exchange.js';
import { META, type McpCall, type McpParams } from '../../mcp/messages.js';
import type { InputRequest } from '../../mcp/steps.js';
import { UnreadableAnswer, type OnError } from '../../protocol/errors.js';
import type { LogEntry, LogLevel, ProgressUpdate } from '../../protocol/host-shapes.js';
import { isRecord, listOf, recordOf, withoutUndefined } from '../../protocol/json-values.js';
import { errorBody } from '../../protocol/shapes.js';
import { mapValues } from '../../schema/subschemas.js';
import { paramHeadersOf } from '../../tools/listing/param-headers.js';
import { EXACT, TASK_NOTICE, type Tool } from '../../tools/mcp-shapes.js';
import { toBase64, utf8BytesOf } from '../../util/bytes.js';
import type { Answer, SourceCallOptions } from '../client.js';
import type { Heard, McpConnection, RequestOptions } from './connection.js';
import { answer$, answerRequests, capabilitiesFor } from './questions.js';

/** A server that only ever asks again must not hold a call for ever. */
const MOST_EMPTY_ROUNDS = 100;
const LEVELS: Record<string, LogLevel> = {
  debug: 'debug',
  info: 'info',
  notice: 'info',
  warning: 'warn',
};

type ToolCall = { name: string; arguments: unknown };
type McpResult = Record<string, unknown>;

function toLogEntry({ level, data }: McpParams): LogEntry {
  const { message, meta, ...others } = recordOf(data);
  const isOurs = typeof message === 'string' && Object.keys(others).length === 0;
  const said =
    typeof data === 'string'
      ? { message: data }
      : isOurs
        ? { message, meta }
        : { message: JSON.stringify(data ?? null), meta: data };
  return withoutUndefined({
    level: Object.hasOwn(LEVELS, String(level)) ? LEVELS[String(level)]! : 'error',
    ...said,
  });
}

/** Undefined for a report that only shows that the call is alive. */
function toUpdate({
  params: { progress, total, message },
  meta,
}: McpCall): ProgressUpdate | undefined {
  if (EXACT.progress in meta) return (meta[EXACT.progress] as ProgressUpdate | null) ?? undefined;
  const percent =
    typeof progress === 'number' && typeof total === 'number' && total > 0
      ? (progress * 100) / total
      : undefined;
  return { percent, message: typeof message === 'string' ? message : undefined };
}

/** From our own server, the app's own output or error. From any other, what its result holds. */
export function toAnswer({ content, structuredContent, isError, _meta }: McpResult): Answer {
  const { [META.serverInfo]: server, ...meta } = recordOf(_meta);
  const error = errorBody.safeParse(meta[EXACT.error]).data;
  if (error) throw errorOf(error);
  if (EXACT.output in meta) {
    const output = meta[EXACT.output];
    return {
      output,
      result: meta[EXACT.isToolResult] ? (output as ToolResult) : undefined,
      notes: listOf(meta[EXACT.notes]).map(String),
    };
  }
  const parts = listOf(content) as ContentPart[];
  const [first] = parts;
  const result = withoutUndefined({
    content: parts,
    structuredContent: isRecord(structuredContent) ? structuredContent : undefined,
    isError: isError === true || undefined,
    meta: Object.keys(meta).length > 0 ? meta : undefined,
  });
  return {
    output:
      structuredContent ?? (parts.length === 1 && first?.type === 'text' ? first.text : parts),
    result,
  };
}

/** One call, over as many requests as its questions and its task take. It lasts as long as its subscriber. */
export class RemoteCall extends Subscription {
  /** Set as soon as the call is known to be a task. */
  taskId: string | undefined;
  readonly #progress$ = new Subject<ProgressUpdate>();
  readonly #requests$ = new Subject<Heard>();

  constructor(
    private readonly options: SourceCallOptions,
    private readonly onError: OnError,
  ) {
    super();
    this.add(this.#progress$.pipe(progressCeiling()).subscribe(options.onProgress));
    this.add(this.#requests$.pipe(answerRequests(options, onError)).subscribe());
  }

  /** Calls a tool, and answers its questions, up to its result. `headers` are those that its arguments call for. */
  result$(
    connection: McpConnection,
    call: ToolCall,
    meta: object = {},
    headers: HttpHeaders = {},
  ): Observable<McpResult> {
    const options: RequestOptions = {
      meta,
      headers: { ...headers, ...this.options.headers },
      capabilities: capabilitiesFor(this.options),
      onHeard: (heard) => this.#hear(heard),
      caller: this.options.caller,
    };
    const round$ = (more: object): Observable<McpResult> =>
      connection.request$('tools/call', { ...call, ...more }, options);
    const isAsking = ({ resultType }: McpResult): boolean => resultType === 'input_required';
    let emptyRounds = 0;

    const nextRound$ = ({
      inputRequests,
      requestState,
      _meta,
    }: McpResult): Observable<McpResult> => {
      const questions = recordOf(inputRequests);
      if (Object.keys(questions).length === 0 && ++emptyRounds > MOST_EMPTY_ROUNDS)
        throw new UnreadableAnswer('the server asks for input without end');
      const state = withoutUndefined({ requestState });
      const answers = mapValues(questions, (question, key) =>
        defer(() => answer$(question as InputRequest, key, this.options, this.onError)),
      );
      let isAnswered = false;
      // No request is open while the user thinks, so only one more can tell our server of a cancel.
      const giveUp = (): unknown =>
        !isAnswered &&
        recordOf(_meta)[EXACT.wanted] &&
        connection.tell(
          'tools/call',
          { ...call, ...state },
          { ...options, meta: { [EXACT.cancel]: true } },
        );
      return forkJoin(answers).pipe(
        defaultIfEmpty(undefined),
        tap({ next: () => (isAnswered = true), finalize: giveUp }),
        switchMap((inputResponses) =>
          round$({ ...state, ...(inputResponses && { inputResponses }) }),
        ),
      );
    };
    return round$({}).pipe(
      expand((result) => (isAsking(result) ? nextRound$(result) : EMPTY)),
      filter((result) => !isAsking(result)),
    );
  }

  warn(message: string): void {
    this.options.onLog?.({ level: 'warn', message });
  }

  #hear(heard: Heard): void {
    const update = heard.method === 'notifications/progress' && toUpdate(heard);
    if (update) this.#progress$.next(update);
    else if (heard.method === 'notifications/message')
      this.options.onLog?.(toLogEntry(heard.params));
    else if (heard.method === TASK_NOTICE) this.taskId = String(heard.params.taskId);
    else this.#requests$.next(heard);
  }
}

export const taskIdOf = ({ _meta }: McpResult): string | undefined =>
  recordOf(_meta)[EXACT.task] as string | undefined;

/** The `Mcp-Param` headers that a tool's schema asks for. */
export function paramHeadersFor(tool: Tool | undefined, input: unknown): HttpHeaders {
  const isPlain = (text: string): boolean =>
    /^([!-~]([\t -~]*[!-~])?)?$/.test(text) && !/^=\?base64\?.*\?=$/.test(text);
  const entries = paramHeadersOf(tool?.inputSchema ?? {}).flatMap(({ name, path }) => {
    const value = path.reduce((parent, key) => recordOf(parent)[key], input);
    if (value === undefined || typeof value === 'object') return [];
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    return [
      [`mcp-param-${name}`, isPlain(text) ? text : `=?base64?${toBase64(utf8BytesOf(text))}?=`],
    ];
  });
  return Object.fromEntries(entries) as HttpHeaders;
}
