import { context, propagation, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { W3CTraceContextPropagator } from '@opentelemetry/core';
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-base';
import { expect } from 'chai';
import { appWith } from '../../support/apps.js';
import { afterTest } from '../../support/cleanup.js';
import { callOf, exchange, legacy, modern, openSession, serve, textOf } from '../support.js';

const [TRACE, PARENT] = ['a'.repeat(32), 'b'.repeat(16)];
const traceparent = `00-${TRACE}-${PARENT}-01`;

const REQUESTS = {
  '_meta in 2026': () => modern('tools/call', { name: 'run', _meta: { traceparent } }),
  'a header in 2026': () => modern('tools/call', { name: 'run' }, { traceparent }),
  'a header in 2025': async (url) =>
    legacy(callOf('run'), { ...(await openSession(url)), traceparent }),
};

describe('OpenTelemetry', () => {
  for (const [where, requestTo] of Object.entries(REQUESTS))
    it(`gets a span for a call, active in its handler, under the traceparent of ${where}`, async () => {
      const exporter = new InMemorySpanExporter();
      const spanProcessors = [new SimpleSpanProcessor(exporter)];
      trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors }));
      context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
      propagation.setGlobalPropagator(new W3CTraceContextPropagator());
      afterTest(() => [trace, context, propagation].forEach((api) => api.disable()));

      const { url } = await serve(
        appWith(() => `span ${trace.getActiveSpan().spanContext().spanId}`),
      );
      const { result } = await exchange(url, await requestTo(url));
      const span = exporter.getFinishedSpans().find(({ name }) => name === 'tools/call run');
      expect(span.parentSpanContext).to.include({ traceId: TRACE, spanId: PARENT });
      expect(textOf(result)).to.equal(`span ${span.spanContext().spanId}`);
    });
});
