import { catchError, map, noop, of, Subject } from 'rxjs';
import type { RemoteApp } from '../agent/remote-app.js';
import type { Caller } from '../agent/remote-call.js';
import type { ProgressUpdate } from '../protocol/host-shapes.js';
import type { Capabilities } from '../protocol/shapes.js';
import { sendProgress, toMcpLog, type Run } from './client.js';
import { askModel$, askUser$ } from './questions.js';
import { risingProgress } from './rising-progress.js';
import type { SamplingDepth } from './sampling-depth.js';
import { toToolError, toToolResult } from './tool-results.js';

export interface ActionCall {
  readonly app: RemoteApp;
  readonly name: string;
  readonly input: unknown;
}

/** Translates one invocation into MCP, the same way in both eras. */
export function runAction(
  { app, name, input }: ActionCall,
  capabilities: Capabilities,
  depth: SamplingDepth,
): Run {
  return (line) => {
    const counted = depth.begin();
    const progress$ = new Subject<ProgressUpdate>();
    progress$
      .pipe(risingProgress())
      .subscribe((progress) => line.withRequest((request) => sendProgress(request, progress)));
    const caller: Caller = {
      onProgress: (update) => progress$.next(update),
      onLog(entry) {
        const { level, data } = toMcpLog(entry);
        line.withRequest(({ mcpReq }) => void mcpReq.log(level, data, app.info.id).catch(noop));
      },
      sample$: capabilities.sampling
        ? (request) => askModel$(line.ask, request).pipe(counted)
        : undefined,
      elicit$: capabilities.elicitation ? (request) => askUser$(line.ask, request) : undefined,
    };
    return app.invoke$(name, input, caller).pipe(
      map(toToolResult),
      catchError((error: unknown) => of(toToolError(error))),
    );
  };
}
