// An MCP client of either era that is light enough not to be what is measured.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Agent, request } from 'node:http';

const MODERN = '2026-07-28';
const LEGACY = '2025-11-25';
const clientInfo = { name: 'bench', version: '1.0.0' };
const _meta = {
  'io.modelcontextprotocol/protocolVersion': MODERN,
  'io.modelcontextprotocol/clientInfo': clientInfo,
  'io.modelcontextprotocol/clientCapabilities': { elicitation: {} },
};

/** Runs `task(n)` for n from 1 to `count`, 16 at a time. */
export function inFlight(count, task) {
  let n = 0;
  const takeTasks = async () => {
    while (n < count) await task(++n);
  };
  return Promise.all(Array.from({ length: 16 }, takeTasks));
}

export async function startServer(settings) {
  const profiling = process.execArgv.filter((flag) => flag.startsWith('--cpu-prof'));
  const child = fork(new URL('http-process.js', import.meta.url), [JSON.stringify(settings)], {
    execArgv: ['--expose-gc', ...profiling],
  });
  const [url] = await once(child, 'message');
  return {
    url,
    usage: async (how = {}) => child.send(how) && (await once(child, 'message'))[0],
    stop: () => (child.disconnect(), once(child, 'exit')),
  };
}

/** The one message of a body, be that JSON or an event stream. */
function messageOf(response) {
  let body = '';
  response.setEncoding('utf8').on('data', (text) => (body += text));
  return once(response, 'end').then(() => body && JSON.parse(body.slice(body.indexOf('{'))));
}

/** A client of the `era` 2025 opens a session. `drop` cuts its connections, and says nothing. */
export async function connect(url, era, token = 'bench', clientName = 'bench') {
  const agent = new Agent({ keepAlive: true, maxSockets: 256 });
  const { hostname, port, pathname: path } = new URL(url);
  const isModern = era === 2026;
  const headers = {
    authorization: `Bearer ${token}`,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
    'mcp-protocol-version': isModern ? MODERN : LEGACY,
  };
  let lastId = 0;

  const send = (method, more, body) =>
    new Promise((resolve, reject) => {
      const options = { agent, hostname, port, path, method, headers: { ...headers, ...more } };
      request(options, resolve).on('error', reject).end(JSON.stringify(body));
    });
  const post = (method, params) =>
    send(
      'POST',
      isModern && { 'mcp-method': method, ...(params.name && { 'mcp-name': params.name }) },
      { jsonrpc: '2.0', id: ++lastId, method, params: isModern ? { ...params, _meta } : params },
    );

  if (!isModern) {
    const opened = await post('initialize', {
      protocolVersion: LEGACY,
      capabilities: {},
      clientInfo: { ...clientInfo, name: clientName },
    });
    headers['mcp-session-id'] = opened.headers['mcp-session-id'];
    await messageOf(opened);
    await messageOf(
      await send('POST', {}, { jsonrpc: '2.0', method: 'notifications/initialized' }),
    );
  }

  return {
    /** Gives the response, unread. */
    post,
    async call(name, input, round) {
      const answer = await messageOf(
        await post('tools/call', { name, arguments: input, ...round }),
      );
      return answer.result?.structuredContent ?? answer;
    },
    /** Gives the stream on which the resource's updates come. */
    async watch(uri) {
      if (isModern)
        return post('subscriptions/listen', { notifications: { resourceSubscriptions: [uri] } });
      const stream = await send('GET');
      await messageOf(await post('resources/subscribe', { uri }));
      return stream;
    },
    drop: () => agent.destroy(),
  };
}
