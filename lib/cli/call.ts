import { firstValueFrom, fromEvent, merge, mergeMap, Observable, Subject, take, tap } from 'rxjs';
import type { Caller, ElicitAnswer, ElicitRequest } from '../agent/remote-call.js';
import { messageOf } from '../protocol/errors.js';
import { isRecord } from '../protocol/json-values.js';
import { takingTurns } from '../util/taking-turns.js';
import { askInTerminal } from './ask-in-terminal.js';
import { claimApp$, meantName } from './running-app.js';
import { StatusLine } from './status-line.js';
import { colors, print, printable, printableJson } from './terminal.js';

const INTERRUPTED = 130;

function parseInput(json: string): unknown {
  try {
    return JSON.parse(json.trim() || '{}');
  } catch (cause) {
    throw new Error(
      `The input is not JSON (${messageOf(cause)}). Quote it for your shell, as in '{"text":"Buy milk"}'`,
      { cause },
    );
  }
}

function frameLine(frame: unknown, isInbound: boolean, ms: number): string {
  const { id, method, params, result, error } = isRecord(frame)
    ? frame
    : ({ method: 'unreadable' } as Record<string, unknown>);
  const name = typeof method === 'string' ? method : error ? 'error' : 'result';
  const label = printable(id === undefined ? name : `${name} #${JSON.stringify(id)}`);
  // A welcome holds the session's resume token, and a hello every schema.
  const hidden = name.startsWith('tesseron/')
    ? ['resumeToken', 'actions', 'resources']
    : ['resumeToken'];
  const body = JSON.stringify(params ?? error ?? result ?? null, (key, value: unknown) =>
    hidden.includes(key) ? '…' : value,
  );
  return `${colors.dim(`${ms.toFixed(1).padStart(8)} ms`)} ${isInbound ? colors.green('←') : colors.cyan('→')} ${label} ${colors.dim(printable(body))}`;
}

export async function call(
  appName: string,
  actionName: string,
  json = '',
  { frames = false } = {},
): Promise<void> {
  const input = parseInput(json);
  const status = new StatusLine();
  const inTurn = takingTurns();
  // A prompt reads Ctrl-C as a key, so there is no signal then.
  const promptAbandoned$ = new Subject<void>();
  let startedAt: number | undefined;

  const prompt$ = (request: ElicitRequest): Observable<ElicitAnswer> =>
    new Observable((subscriber) => {
      const withdrawal = new AbortController();
      subscriber.add(() => withdrawal.abort());
      subscriber.add(status.pause());
      askInTerminal(request, withdrawal.signal).then(
        (answer) =>
          answer.action === 'cancel' ? promptAbandoned$.next() : subscriber.next(answer),
        (error) => subscriber.error(error),
      );
    });
  const hasTerminal = process.stdin.isTTY === true && process.stderr.isTTY === true;
  const caller: Caller = {
    // Only the first Ctrl-C is taken, so a second one ends the process as usual.
    cancel$: merge(fromEvent(process, 'SIGINT'), promptAbandoned$).pipe(
      take(1),
      tap(() => (process.exitCode = INTERRUPTED)),
    ),
    onProgress: (update) => status.progress(update),
    onLog: (entry) => status.log(entry),
    elicit$: hasTerminal ? (request) => inTurn(prompt$(request)) : undefined,
  };
  const onFrame = (frame: unknown, isInbound: boolean): void => {
    const now = performance.now();
    status.line(frameLine(frame, isInbound, now - (startedAt ??= now)));
  };

  const output$ = claimApp$(appName, {
    elicitation: hasTerminal,
    onFrame: frames ? onFrame : undefined,
  }).pipe(
    mergeMap((app) =>
      app.invoke$(meantName(actionName, app.actions$.value.keys(), 'action'), input, caller),
    ),
  );
  const output = await firstValueFrom(output$).finally(() => status.finish());
  print(printableJson(output, process.stdout.isTTY ? 2 : undefined));
}
