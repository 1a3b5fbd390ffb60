import { context, propagation, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { W3CTraceContextPropagator } from '@opentelemetry/core';
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-base';
import { expect } from 'chai';
import { NEVER } from 'rxjs';
import { appWith, boom } from '../../support/apps.js';
import { afterTest } from '../../support/cleanup.js';
import { callOf, exchange, legacy, modern, openSession, send, serve, textOf } from '../support.js';

const [TRACE, PARENT] = ['a'.repeat(32), 'b'.repeat(16)];
const traceparent = `00-${TRACE}-${PARENT}-01`;

const REQUESTS = {
  '_meta in 2026': () => modern('tools/call', { name: 'run', _meta: { traceparent } }),
  'a header in 2026': () => modern('tools/call', { name: 'run' }, { traceparent }),
  'a header in 2025': async (url) =>
    legacy(callOf('run'), { ...(await openSession(url)), traceparent }),
};

function recordSpans() {
  const exporter = new InMemorySpanExporter();
  trace.setGlobalTracerProvider(
    new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }),
  );
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  propagation.setGlobalPropagator(new W3CTraceContextPropagator());
  afterTest(() => [trace, context, propagation].forEach((api) => api.disable()));
  return exporter;
}

describe('OpenTelemetry', () => {
  it('has no failed span for a healthy session, a cancel or a listen, and names the transport', async () => {
    const exporter = recordSpans();
    const app = appWith(() => NEVER);
    const { url, subscription } = await serve(app);
    const session = await openSession(url);
    const call = await send(url, legacy(callOf('run'), session));
    await exchange(
      url,
      legacy({ method: 'notifications/cancelled', params: { requestId: 1 } }, session),
    );
    await call.ended;
    await send(url, modern('subscriptions/listen', { notifications: {} }));
    subscription.unsubscribe();
    const spans = exporter.getFinishedSpans();
    expect(spans.map(({ name }) => name)).to.deep.equal([
      'initialize',
      'tools/call run',
      'subscriptions/listen',
    ]);
    for (const { status, attributes } of spans) {
      expect([status.code, attributes['network.transport']]).to.deep.equal([0, 'tcp']);
      expect(attributes).not.to.have.any.keys('rpc.response.status_code', 'error.type');
    }
  });

  it("marks a JSON-RPC error with its code, and a tool's own as tool_error", async () => {
    const exporter = recordSpans();
    const { url } = await serve(appWith(boom));
    for (const name of ['run', 'none']) await exchange(url, modern('tools/call', { name }));
    const seen = exporter
      .getFinishedSpans()
      .map(({ attributes }) => [attributes['error.type'], attributes['rpc.response.status_code']]);
    expect(seen).to.deep.equal([
      ['tool_error', undefined],
      ['-32602', '-32602'],
    ]);
  });
  for (const [where, requestTo] of Object.entries(REQUESTS))
    it(`gets a span for a call, active in its handler, under the traceparent of ${where}`, async () => {
      const exporter = recordSpans();

      const { url } = await serve(
        appWith(() => `span ${trace.getActiveSpan().spanContext().spanId}`),
      );
      const { result } = await exchange(url, await requestTo(url));
      const span = exporter.getFinishedSpans().find(({ name }) => name === 'tools/call run');
      expect(span.parentSpanContext).to.include({ traceId: TRACE, spanId: PARENT });
      expect(textOf(result)).to.equal(`span ${span.spanContext().spanId}`);
    });
});
