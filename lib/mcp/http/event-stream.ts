import { PassThrough } from 'node:stream';
import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import { noop } from 'rxjs';
import type { OnError } from '../../protocol/errors.js';
import type { WaitingRule } from '../../rpc/waiting-line.js';
import { clientBacklog, waitingRuleOf } from '../client-backlog.js';
import type { Answer, Exchange } from './exchange.js';

/** A proxy gives up on a connection that is silent for long, and a dead one shows on a write. */
const LONGEST_SILENCE_MS = 5000;
const KEEP_ALIVE = ': keepalive\n\n';
const HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache, no-transform',
  'x-accel-buffering': 'no',
};

const isEventStream = ({ headers }: Response): boolean =>
  headers.get('content-type') === HEADERS['content-type'];

function ruleOf(event: string): WaitingRule {
  const start = event.indexOf('{');
  return start < 0
    ? { key: event }
    : waitingRuleOf(JSON.parse(event.slice(start)) as JSONRPCMessage);
}

/**
 * The SDK's response as an answer. A quick one that is JSON stays so, which is cheapest. Any other
 * goes as an event stream, which is kept alive and costs bounded memory if it is not read.
 */
export async function relay(
  pending: Promise<Response>,
  exchange: Exchange,
  warn: OnError,
): Promise<Answer> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<void>((resolve) => (timer = setTimeout(resolve, LONGEST_SILENCE_MS)));
  const response = await Promise.race([pending, late]).finally(() => clearTimeout(timer));
  const headers = Object.fromEntries(response?.headers ?? []);
  if (response && !isEventStream(response))
    return { status: response.status, headers, body: await response.text() };
  // Node adds the one that is right for this connection.
  delete headers.connection;
  const body = eventStream(pending, exchange, warn);
  return { status: 200, headers: { ...headers, ...HEADERS }, body };
}

function eventStream(pending: Promise<Response>, exchange: Exchange, warn: OnError): PassThrough {
  const stream = new PassThrough();
  const backlog = clientBacklog(stream, { ruleOf, warn, onStalled: () => exchange.drop() });
  const send = (event: string): void => backlog.send(event, event);
  const keepAlive = setInterval(send, LONGEST_SILENCE_MS, KEEP_ALIVE).unref();
  // Some servers and proxies hold the headers back until the first byte of the body.
  send(KEEP_ALIVE);
  exchange.add(backlog);
  exchange.add(() => {
    clearInterval(keepAlive);
    if (exchange.dropped$.ended) stream.destroy();
    else stream.end();
  });
  stream.once('close', () => exchange.drop());
  pending
    .then((response) => forward(response, exchange, send))
    .catch(warn)
    .finally(() => exchange.unsubscribe());
  return stream;
}

/** Reads as fast as the SDK writes, since its own stream has no bound. A chunk is one event. */
async function forward(
  response: Response,
  exchange: Exchange,
  send: (event: string) => void,
): Promise<void> {
  if (!response.body) return;
  if (!isEventStream(response)) return send(`event: message\ndata: ${await response.text()}\n\n`);
  const reader = response.body.getReader();
  const utf8 = new TextDecoder();
  exchange.add(() => void reader.cancel().catch(noop));
  for (let read = await reader.read(); !read.done; read = await reader.read())
    send(utf8.decode(read.value));
}
