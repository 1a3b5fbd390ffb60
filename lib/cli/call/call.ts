import {
  firstValueFrom,
  fromEvent,
  merge,
  mergeMap,
  Observable,
  Subject,
  take,
  takeUntil,
  tap,
  throwIfEmpty,
} from 'rxjs';
import { sourceOf, type Client } from '../../client/client.js';
import { traced } from '../../core/app/trace.js';
import type { Caller, ElicitAnswer, ElicitRequest } from '../../core/call/caller.js';
import { toOutput } from '../../core/call/events.js';
import { cancelledByAgent } from '../../protocol/errors.js';
import { takingTurns } from '../../util/operators/taking-turns.js';
import { isServerUrl, refuseHeaders, withServer$, type ServerOptions } from '../mcp-server.js';
import { meantName } from '../meant-name.js';
import { recordToFile } from '../record-to-file.js';
import { claimApp$, terminalProfile } from '../running-app.js';
import { print, printableJson } from '../terminal.js';
import { askInTerminal } from './ask-in-terminal.js';
import { FROM_STDIN, readArguments } from './call-input.js';
import { frameLine } from './frame-line.js';
import { StatusLine } from './status-line.js';

const INTERRUPTED = 130;

export interface CallFlags extends ServerOptions {
  readonly frames?: boolean;
  readonly record?: string;
}

export async function call(
  appName: string,
  actionName: string,
  args: string[],
  flags: CallFlags,
): Promise<void> {
  const { frames = false, record } = flags;
  const isRemote = isServerUrl(appName);
  if (!isRemote) refuseHeaders(flags);
  else if (frames || record !== undefined)
    throw new Error("--frames and --record are for a running app, and not for an MCP server's URL");
  const inputFor = await readArguments(args);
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
        (answer) => {
          if (answer.action === 'cancel') return promptAbandoned$.next();
          subscriber.next(answer);
          subscriber.complete();
        },
        (error) => subscriber.error(error),
      );
    });
  const canAsk = !!process.stdin.isTTY && !!process.stderr.isTTY && !args.includes(FROM_STDIN);
  const caller: Caller = {
    ...terminalProfile(canAsk),
    elicit$: canAsk ? (request) => inTurn(prompt$(request)) : undefined,
  };
  // Only the first Ctrl-C is taken, so a second one ends the process as usual.
  const cancel$ = merge(fromEvent(process, 'SIGINT'), promptAbandoned$).pipe(
    take(1),
    tap(() => (process.exitCode = INTERRUPTED)),
  );
  const onFrame = (frame: unknown, isInbound: boolean): void => {
    const now = performance.now();
    status.line(frameLine(frame, isInbound, now - (startedAt ??= now)));
  };

  const ofServer$ = (client: Client): Observable<unknown> =>
    sourceOf(client).listing$.pipe(
      take(1),
      mergeMap((tools) => {
        const name = meantName(
          actionName,
          tools.map((tool) => tool.name),
          'action',
        );
        return client.call$(name, inputFor(tools.find((tool) => tool.name === name)!.inputSchema), {
          onProgress: (update) => status.progress(update),
          onLog: (entry) => status.log(entry),
          onElicit: canAsk ? (request) => inTurn(prompt$(request)) : undefined,
        });
      }),
      takeUntil(cancel$),
      throwIfEmpty(cancelledByAgent),
    );

  const ofApp$ = claimApp$(appName, { canAsk, onFrame: frames ? onFrame : undefined }).pipe(
    mergeMap((app) => {
      const name = meantName(actionName, app.actions.current.keys(), 'action');
      const input = inputFor(app.actions.get(name)!.inputSchema);
      // Opened last, so that a mistyped command makes no file.
      const handle = record === undefined ? app : traced(app, recordToFile(record));
      return handle.call$({ name, input, cancel$ }, caller);
    }),
    tap((event) => {
      if (event.type === 'progress') status.progress(event);
      else if (event.type === 'log') status.log(event);
    }),
    toOutput(),
  );
  const output$ = isRemote ? withServer$(appName, flags, ofServer$) : ofApp$;
  const output = await firstValueFrom(output$).finally(() => status.finish());
  print(printableJson(output, process.stdout.isTTY ? 2 : undefined));
}
