import {
  context,
  metrics,
  propagation,
  SpanKind,
  SpanStatusCode,
  trace,
  type Attributes,
  type MeterProvider,
} from '@opentelemetry/api';
import { Observable, Subscription, tap } from 'rxjs';
import { recordOf, withoutUndefined } from '../protocol/json-values.js';
import { memoize } from '../util/memoize.js';
import { quoted } from './errors.js';
import { META, type McpRequest, type Outgoing } from './messages.js';
import type { Connection, Observe } from './requester.js';

const SCOPE = 'tesseron-rx';

const durationsOf = memoize((provider: MeterProvider) =>
  provider.getMeter(SCOPE).createHistogram('mcp.server.operation.duration', {
    unit: 's',
    description: 'The time from an MCP request to its answer',
    advice: {
      explicitBucketBoundaries: [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300],
    },
  }),
);

/** What kind of request it is, by OpenTelemetry's conventions for MCP. */
function kindOf({ method, params, meta }: McpRequest, { http, session }: Connection): Attributes {
  const revision = meta[META.revision] ?? session?.client.revision;
  const name = typeof params.name === 'string' ? quoted(params.name) : undefined;
  const attributes: Attributes = {
    'mcp.method.name': quoted(method),
    'network.transport': http ? 'tcp' : 'pipe',
  };
  if (http) attributes['network.protocol.name'] = 'http';
  if (typeof revision === 'string') attributes['mcp.protocol.version'] = quoted(revision);
  if (method === 'prompts/get') attributes['gen_ai.prompt.name'] = name;
  if (method === 'tools/call') {
    attributes['gen_ai.operation.name'] = 'execute_tool';
    attributes['gen_ai.tool.name'] = name;
  }
  return attributes;
}

/** What tells one request from the next. A metric would get a series for each value. */
function particularsOf(
  { id, params: { uri } }: McpRequest,
  { http, session }: Connection,
): Attributes {
  return withoutUndefined({
    'jsonrpc.request.id': quoted(String(id)),
    'mcp.session.id': http && session?.id,
    'mcp.resource.uri': typeof uri === 'string' ? quoted(uri) : undefined,
  });
}

/** Undefined for a success, and for a request that was cancelled. */
function failureOf({ frame, error }: Outgoing): Attributes | undefined {
  if (error)
    return { 'error.type': String(error.code), 'rpc.response.status_code': String(error.code) };
  const isToolError = frame && 'result' in frame && recordOf(frame.result).isError;
  return isToolError ? { 'error.type': 'tool_error' } : undefined;
}

/** The caller names its span in `_meta`, or else in the headers. */
function parentOf({ meta }: McpRequest, { http }: Connection): ReturnType<typeof context.active> {
  const read = (name: string): unknown => ('traceparent' in meta ? meta[name] : http?.header(name));
  if (typeof read('traceparent') !== 'string') return context.active();
  const carried = ['traceparent', 'tracestate', 'baggage'].filter(
    (name) => typeof read(name) === 'string',
  );
  return propagation.extract(
    context.active(),
    Object.fromEntries(carried.map((name) => [name, read(name)])),
  );
}

/** Runs a request in a span, which is the active one in its handler, and records how long it took. */
export const inSpan: Observe = (request, connection, answer$) =>
  new Observable((subscriber) => {
    const startedAt = performance.now();
    const kind = kindOf(request, connection);
    const target = kind['gen_ai.tool.name'] ?? kind['gen_ai.prompt.name'];
    const name = target ? `${request.method} ${String(target)}` : quoted(request.method);
    const parent = parentOf(request, connection);
    const span = trace
      .getTracer(SCOPE)
      .startSpan(name, { kind: SpanKind.SERVER, attributes: kind }, parent);
    if (span.isRecording()) span.setAttributes(particularsOf(request, connection));

    const measuring = new Subscription(() => {
      span.end();
      durationsOf(metrics.getMeterProvider()).record((performance.now() - startedAt) / 1000, kind);
    });
    subscriber.add(measuring);
    function onEnd(last: Outgoing): void {
      const failure = failureOf(last);
      if (failure)
        span
          .setAttributes(failure)
          .setStatus({ code: SpanStatusCode.ERROR, message: last.error?.message });
      Object.assign(kind, failure);
      measuring.unsubscribe();
    }
    const measured$ = answer$.pipe(tap((outgoing) => outgoing.ends && onEnd(outgoing)));
    return context.with(trace.setSpan(parent, span), () => measured$.subscribe(subscriber));
  });
