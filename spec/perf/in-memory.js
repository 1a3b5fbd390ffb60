import { Subject } from 'rxjs';
import { session } from 'tesseron-rx';
import { benchApp, invokeFrame, welcomeFrame } from './app.js';
import { jsonRpcServer } from './peers.js';
import { heapBytes, interleave, median, note, ratios, report, scaled, timed } from './rounds.js';
import { check, inputFor } from './work.js';

/** A welcomed session, from parsed frames to frames. */
function openSession(onFrame, limits, app = benchApp()) {
  const frames$ = new Subject();
  const send = (frame) => frames$.next(frame);
  const subscription = frames$.pipe(session(app, { limits })).subscribe((frame) => {
    if (frame.method === 'tesseron/hello') send(welcomeFrame(frame));
    else onFrame(frame);
  });
  return { send, close: () => subscription.unsubscribe() };
}

export async function inMemory() {
  const calls = scaled(100_000);
  let answer;
  const ours = openSession((frame) => (answer = frame));
  const [left, watched] = [benchApp(), benchApp()];
  left.trace$.subscribe().unsubscribe();
  watched.trace$.subscribe();
  const [afterTrace, traced] = [left, watched].map((app) =>
    openSession((frame) => (answer = frame), {}, app),
  );
  const theirs = jsonRpcServer();
  // Both are awaited, although only json-rpc-2.0 needs to be.
  const rateOf =
    (call, name = 'plain') =>
    async () => {
      const ms = await timed(async () => {
        for (let n = 1; n <= calls; n++) {
          await call(invokeFrame(name, n, inputFor(n)));
          check(answer.result?.output, n);
        }
      });
      return (calls * 1000) / ms;
    };
  const results = await interleave({
    'no middleware': rateOf(ours.send),
    'one middleware': rateOf(ours.send, 'wrapped'),
    'trace left': rateOf(afterTrace.send),
    'trace listened to': rateOf(traced.send),
    'json-rpc-2.0': rateOf((frame) =>
      theirs.receive(frame).then((response) => (answer = response)),
    ),
  });
  for (const { close } of [ours, afterTrace, traced]) close();
  for (const name in results)
    note(
      `${name.padEnd(20)} ${Math.round(median(results[name])).toLocaleString('en').padStart(8)} calls/s`,
    );
  const against = (name, other) => ratios(results[name], results[other]);
  for (const [name, atLeast] of Object.entries({ 'no middleware': 0.45, 'one middleware': 0.33 }))
    report(`${name} / json-rpc-2.0`, against(name, 'json-rpc-2.0'), '×', { atLeast });
  report('trace left / never traced', against('trace left', 'no middleware'), '×', {
    atLeast: 0.95,
  });
}

/** Opens `count` invocations that each ask a question, and then answers them all. */
async function holdOpen(count) {
  const questions = [];
  let answered = 0;
  const onFrame = ({ id, method, result }) =>
    method ? questions.push(id) : check(result?.output, ++answered);
  const { send, close } = openSession(onFrame, { invocations: count });
  const before = heapBytes();
  let ms = await timed(() => {
    for (let n = 1; n <= count; n++) send(invokeFrame('asking', n, inputFor(n)));
  });
  const bytes = (heapBytes() - before) / count;
  ms += await timed(() =>
    questions.forEach((id) => send({ jsonrpc: '2.0', id, result: { action: 'accept' } })),
  );
  close();
  if (answered !== count) throw new Error(`Only ${answered} of ${count} calls were answered`);
  return { micros: (ms * 1000) / count, bytes };
}

function bytesOfAnOpenCall(count) {
  const { send, close } = openSession(check);
  const before = heapBytes();
  for (let n = 1; n <= count; n++) send(invokeFrame('endless', n, inputFor(n)));
  const bytes = (heapBytes() - before) / count;
  close();
  return bytes;
}

export async function manyOpen() {
  report('heap for a call with no question', [bytesOfAnOpenCall(scaled(10_000)) / 1000], ' KB');
  const { few, many } = await interleave({
    few: () => holdOpen(scaled(10_000)),
    many: () => holdOpen(scaled(100_000)),
  });
  const micros = (rounds) => rounds.map((round) => round.micros);
  note(
    `${median(micros(few)).toFixed(1)} µs a call at 10,000, ${median(micros(many)).toFixed(1)} µs at 100,000`,
  );
  report('cost at 100,000 / at 10,000', ratios(micros(many), micros(few)), '×', { atMost: 1.5 });
  report(
    'heap for each',
    many.map(({ bytes }) => bytes / 1000),
    ' KB',
  );
}
