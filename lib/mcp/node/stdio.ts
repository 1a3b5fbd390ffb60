import type { Readable, Writable } from 'node:stream';
import { fromEvent, map, merge, Observable, takeUntil, type OperatorFunction } from 'rxjs';
import { ErrorCode, type OnError } from '../../protocol/errors.js';
import type { Frame } from '../../protocol/frames.js';
import { MIB } from '../../protocol/limits.js';
import { isId } from '../../rpc/classify.js';
import { parseFrame } from '../../rpc/json.js';
import { splitLines, type LongLine } from '../../rpc/node/split-lines.js';
import { streamOutlet } from '../../rpc/node/stream-outlet.js';
import { after } from '../../util/operators/deadline.js';
import { divert } from '../../util/operators/divert.js';
import { OnceSubject } from '../../util/operators/once-subject.js';
import { ClientBacklog } from '../client-backlog.js';
import { McpError, mcpErrorFrame } from '../errors.js';
import type { McpFrame } from '../session.js';
import type { QuestionStep } from '../steps.js';

/** MCP's own clients read no longer line. */
const MAX_LINE_BYTES = 10 * MIB;
const PING_PATIENCE_MS = 10_000;
/** The shorter wait for a client that has never answered a ping. */
const FIRST_PING_PATIENCE_MS = 3000;

// The id of a message stands before or after its one large member, among short strings.
const ID = String.raw`"id"\s*:\s*(-?\d+|"(?:[^"\\]|\\.)*")\s*`;
const SHORT_MEMBER = String.raw`"\w+"\s*:\s*"[^"\\]*"\s*`;
const ID_IN_HEAD = new RegExp(String.raw`^\s*\{\s*(?:${SHORT_MEMBER},\s*)*${ID}`);
const ID_IN_TAIL = new RegExp(String.raw`${ID}(?:,\s*${SHORT_MEMBER})*\}\s*$`);
const ANSWER_IN_HEAD = /^\s*\{[^{]*"(result|error)"\s*:\s*\{/;

/** The error for a line that is too long, under the id of the request or the answer that it held. */
function refusalOfLong({ bytes, head, tail }: LongLine): Frame {
  const id = parseFrame((ID_IN_HEAD.exec(head) ?? ID_IN_TAIL.exec(tail))?.[1] ?? '');
  const message = `The message is too large: it takes ${(bytes / MIB).toFixed(1)} MiB, and the limit is ${MAX_LINE_BYTES / MIB} MiB. Send less at a time.`;
  return mcpErrorFrame(isId(id) ? id : undefined, new McpError(ErrorCode.InvalidRequest, message));
}

/**
 * Waits for a client to handle all that it was sent, by a ping. On stdio, clients handle a result
 * at once and a notification a tick later, so they lose progress that they read with the result.
 */
function handledByClient$(): Observable<QuestionStep> {
  let answersPings: boolean | undefined;
  return new Observable((steps) => {
    if (answersPings === false) return steps.complete();
    const end = (wasAnswered: boolean): void => {
      answersPings ||= wasAnswered;
      steps.complete();
    };
    steps.add(after(answersPings ? PING_PATIENCE_MS : FIRST_PING_PATIENCE_MS, () => end(false)));
    return new Observable((asker) =>
      steps.next({ type: 'question', request: { method: 'ping' }, asker, standing: {} }),
    ).subscribe({
      next: () => end(true),
      error: () => end(true),
    });
  });
}

/**
 * Moves the frames of a session on a pair of streams, one on each line. It outlives a message that
 * is too large in either direction, and a slow client costs it bounded memory.
 */
export function onStdio$(
  session: (handled$: Observable<QuestionStep>) => OperatorFunction<unknown, McpFrame>,
  warn: OnError,
  { input, output }: { input: Readable; output: Writable } = {
    input: process.stdin,
    output: process.stdout,
  },
): Observable<never> {
  return new Observable((subscriber) => {
    const gone$ = new OnceSubject<void>();
    const outlet = streamOutlet(output);
    const backlog = new ClientBacklog(outlet, { warn, giveUp: () => gone$.next() });
    const send = (frame: McpFrame): void => backlog.sendFrame(frame, (json) => `${json}\n`);
    // This listener is never removed, since a write that is under way may fail after the close.
    output.on('error', () => gone$.next());
    if (input.readableEnded) gone$.next();

    const ends = ['end', 'close', 'error'].map((event) => fromEvent(input, event));
    const chunks$ = fromEvent<Buffer>(input, 'data').pipe(takeUntil(merge(gone$, ...ends)));
    const frames$ = chunks$.pipe(
      splitLines((bytes) => bytes <= MAX_LINE_BYTES),
      // Whoever waits for a line that is too long is told: its sender, or the question that it answers.
      divert(
        (line): line is LongLine & { isRequest?: true } =>
          'head' in line && !ANSWER_IN_HEAD.test(line.head),
        (line) => send(refusalOfLong(line)),
      ),
      map((line: Buffer | LongLine) => ('head' in line ? refusalOfLong(line) : parseFrame(line))),
    );
    subscriber.add(
      frames$.pipe(session(handledByClient$())).subscribe({
        next: send,
        error: (error: unknown) => subscriber.error(error),
        complete: () => subscriber.complete(),
      }),
    );
    subscriber.add(
      backlog.isOverfull$.subscribe((isOverfull) => (isOverfull ? input.pause() : input.resume())),
    );
    return () => {
      input.pause();
      backlog.unsubscribe();
      outlet.flush();
    };
  });
}
