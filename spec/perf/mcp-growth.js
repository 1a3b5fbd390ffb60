// The MCP server at ten times its usual size, in this process and with no sockets.
import { setTimeout as delay } from 'node:timers/promises';
import { NEVER, Subject } from 'rxjs';
import { action, createApp, resource } from 'tesseron-rx';
import { mcpHandler, mcpSession } from 'tesseron-rx/mcp';
import { heapBytes, interleave, report, reportGrowth, scaled, timed } from './rounds.js';
import { check, input, inputFor, work } from './work.js';

const initialize = {
  protocolVersion: '2025-11-25',
  capabilities: {},
  clientInfo: { name: 'bench', version: '1' },
};
const range = (count) => Array.from({ length: count }, (_, n) => n);

function appOf(offers) {
  const app = createApp({ id: 'bench', name: 'Bench' });
  app.register(...offers);
  return app;
}

/** A 2025 client on `mcpSession`. `onFrame` hears all but the answer to its `initialize`. */
function openClient(app, onFrame) {
  const frames$ = new Subject();
  const serving = frames$
    .pipe(mcpSession(app))
    .subscribe((frame) => frame.id === 'hello' || onFrame(frame));
  const send = (id, method, params) => frames$.next({ jsonrpc: '2.0', id, method, params });
  send('hello', 'initialize', initialize);
  return { send, close: () => serving.unsubscribe() };
}

/** Times the opening and the closing of `count` things, and weighs one while all are open. */
async function measure(count, open, close) {
  const before = heapBytes();
  const openingMs = await timed(open);
  const kilobytes = (heapBytes() - before) / count / 1000;
  return { ms: openingMs + (await timed(close)), kilobytes };
}

/** Lists the tools, and calls each. */
async function tools(count) {
  const app = appOf(range(count).map((n) => action({ name: `tool_${n}`, input, handler: work })));
  const { send, close } = openClient(
    app,
    ({ id, result }) => id === 'list' || check(result.structuredContent, id),
  );
  const listAndCall = () => {
    send('list', 'tools/list', {});
    for (const n of range(count))
      send(n, 'tools/call', { name: `tool_${n}`, arguments: inputFor(n) });
  };
  return measure(count, listAndCall, close);
}

/** Opens calls, and cancels them. */
async function openCalls(count) {
  const app = appOf([action({ name: 'endless', input, handler: () => NEVER })]);
  const { send, close } = openClient(app, (frame) => check(frame));
  const result = await measure(
    count,
    () =>
      range(count).forEach((n) =>
        send(n, 'tools/call', { name: 'endless', arguments: inputFor(n) }),
      ),
    () =>
      range(count).forEach((requestId) =>
        send(undefined, 'notifications/cancelled', { requestId }),
      ),
  );
  close();
  return result;
}

/** Opens sessions over `fetch`, and ends them. */
async function sessions(count) {
  const mcp = mcpHandler(appOf([]), {
    authenticate: () => ({ id: 'me' }),
    limits: { sessions: count },
  });
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params: initialize });
  const send = (init) => mcp.fetch(new Request('http://localhost/mcp', init));
  const ids = [];
  async function open() {
    while (ids.length < count) {
      const response = await send({
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body,
      });
      await response.text();
      ids.push(response.headers.get('mcp-session-id'));
    }
  }
  async function end() {
    for (const id of ids) {
      const { ok } = await send({ method: 'DELETE', headers: { 'mcp-session-id': id } });
      if (!ok) throw new Error('A session was lost');
    }
  }
  const result = await measure(count, open, end);
  await mcp.close();
  return result;
}

/** Watches as many resources, and hears of one change of each. */
async function watches(count) {
  const sources = range(count).map(() => new Subject());
  const app = appOf(sources.map((source, n) => resource({ name: `item${n}`, source })));
  let frames = 0;
  const { send, close } = openClient(app, () => frames++);
  const until = async (wanted) => {
    while (frames < wanted) await delay(1);
  };
  const watch = () => {
    for (const n of range(count))
      send(n, 'resources/subscribe', { uri: `tesseron://bench/item${n}` });
    return until(count);
  };
  const hear = async () => {
    sources.forEach((source) => source.next(1));
    await until(2 * count);
    close();
  };
  return measure(count, watch, hear);
}

export async function mcpGrowth() {
  for (const [what, most, run] of [
    ['tools', 2000, tools],
    ['open calls', 10_000, openCalls],
    ['sessions', 10_000, sessions],
    ['watches', 10_000, watches],
  ]) {
    const counts = [scaled(most / 10), scaled(most)];
    const { few, many } = await interleave({
      few: () => run(counts[0]),
      many: () => run(counts[1]),
    });
    reportGrowth(what, counts, { few: few.map(({ ms }) => ms), many: many.map(({ ms }) => ms) });
    report(
      '  heap for each',
      many.map(({ kilobytes }) => kilobytes),
      ' KB',
    );
  }
}
