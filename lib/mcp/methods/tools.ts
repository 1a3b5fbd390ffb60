import {
  concat,
  defer,
  EMPTY,
  from,
  ignoreElements,
  map,
  of,
  switchMap,
  timer,
  type Observable,
} from 'rxjs';
import { isConsequential, TASK } from '../../core/app/action.js';
import type { AppHandle } from '../../core/app/app-handle.js';
import { ErrorCode, TesseronError } from '../../protocol/errors.js';
import { recordOf } from '../../protocol/json-values.js';
import { refuseIgnoredFields } from '../../schema/values/field-spelling.js';
import { AWAIT_TASK, type Tool } from '../../tools/mcp-shapes.js';
import { readInput } from '../../tools/read-input.js';
import { jsonBytes, MAX_RESULT_BYTES } from '../../tools/results/message-size.js';
import { Notes } from '../../tools/results/notes.js';
import { isModern } from '../client-facts.js';
import { invalidParams, quoted } from '../errors.js';
import { recordParam, textParam } from '../messages.js';
import type { McpMethod, Requester } from '../requester.js';
import type { ActionCall, BuiltInTool } from '../settings.js';
import { PAGING_TOOL } from '../state/cut-results.js';
import { LIST_CHANGES_MERGED_MS } from '../state/listener.js';
import type { ToolEntry } from '../state/tool-table.js';
import { afterResult, resultStep, type Step } from '../steps.js';
import { callSteps$ } from './call.js';
import { listPage } from './lists.js';
import { paced } from './reports.js';
import { AWAIT_TASK_TOOL, awaitTask$, startTask$ } from './tasks.js';
import { asToolErrors, outcomeStep$ } from './tool-results.js';

export const listTools: McpMethod = (params, { server, apps, isExact }) => {
  const { gateway, warn } = server.settings;
  const entries = gateway?.hidesActions ? [] : server.tools.list(apps);
  const own = (tool: Tool): { tool: Tool; bytes: number } => ({ tool, bytes: jsonBytes(tool) });
  const bytesOf = new Map(
    [
      ...(gateway?.builtInTools ?? []).map(({ tool }) => own(tool)),
      ...entries,
      // `mcpClient` follows cut results and tasks by itself.
      ...(server.cutResults.isOn && !isExact ? [own(PAGING_TOOL)] : []),
      ...(!isExact && entries.some(({ action }) => action[TASK]) ? [own(AWAIT_TASK_TOOL)] : []),
    ].map(({ tool, bytes }) => [tool, bytes]),
  );
  // Few agents ask for a second page of tools, so the first is as long as a message allows.
  const rules = {
    name: 'tools',
    keyOf: ({ name }: Tool) => name,
    bytesOf: (tool: Tool) => bytesOf.get(tool)!,
    pageBytes: MAX_RESULT_BYTES,
  };
  return of(listPage([...bytesOf.keys()], params, rules, warn));
};

export const callTool: McpMethod = (params, requester) => {
  const { server, apps, client } = requester;
  const { gateway } = server.settings;
  const name = textParam(params, 'name');
  const input = recordParam(params, 'arguments');
  const listed$ = (): Observable<Step> | undefined => {
    // `mcpClient` knows an action by its own name, which may be too long for a tool.
    const [own] = requester.isExact ? apps.current.values() : [];
    const action = own?.actions.get(name);
    const entry =
      own && action
        ? { app: own, action }
        : gateway?.hidesActions
          ? undefined
          : server.tools.find(apps, name);
    return (
      entry &&
      callAction$({ app: entry.app, name: entry.action.name, input }, requester, entry.action)
    );
  };
  const any$ = (): Observable<Step> => listed$() ?? callOwnTool$(name, input, requester);
  const found = gateway?.onUse(client);
  const steps$ = found ? (listed$() ?? from(found).pipe(switchMap(any$))) : any$();
  return steps$.pipe(paced(requester));
};

function callAction$(
  { app, name, input: args }: ActionCall,
  requester: Requester,
  action = app.actions.get(name),
): Observable<Step> {
  const { server, owner, client } = requester;
  function start(): Observable<Step> {
    const { input, ignored } = readInput(action?.inputSchema ?? {}, args);
    const notes = new Notes();
    notes.addIgnored(ignored);
    // The core does this for a local app, but the host of a remote one may run another runtime.
    if (server.settings.gateway && action && isConsequential(action.annotations))
      refuseIgnoredFields(action.inputSchema, input);
    if (action?.[TASK]) return startTask$({ app, action, input, notes }, requester);
    const request = { name, input, opensUrls: client.opensUrls };
    return callSteps$(requester, app, notes, (caller) => app.call$(request, caller)).pipe(
      afterResult((outcome) => outcomeStep$(outcome, requester, action)),
    );
  }
  return server.invocation$(owner, start).pipe(asToolErrors(requester, action));
}

/** The tools of the server itself. */
function callOwnTool$(
  name: string,
  input: Record<string, unknown>,
  requester: Requester,
): Observable<Step> {
  const { server, owner } = requester;
  const { gateway } = server.settings;
  const builtIn = gateway?.builtInTools.find(({ tool }) => tool.name === name);
  const read = ({ inputSchema }: Tool): Record<string, unknown> =>
    recordOf(readInput(inputSchema, input).input);
  return defer(() => {
    if (builtIn) return callBuiltIn$(builtIn, input, requester);
    if (name === PAGING_TOOL.name && server.cutResults.isOn)
      return server.cutResults.page$(owner, read(PAGING_TOOL)).pipe(map(resultStep));
    if (name === AWAIT_TASK && !gateway)
      return server.invocation$(owner, () => awaitTask$(read(AWAIT_TASK_TOOL), requester));
    const shown = quoted(name);
    throw invalidParams(
      gateway?.unknownTool(shown) ??
        `There is no tool ${shown}. List the tools again, and call one of those.`,
      {
        cause: new TesseronError(ErrorCode.ActionNotFound, `Action not found: ${shown}`),
      },
    );
  }).pipe(asToolErrors(requester));
}

function callBuiltIn$(
  builtIn: BuiltInTool,
  input: Record<string, unknown>,
  requester: Requester,
): Observable<Step> {
  const { server, apps, client, connection } = requester;
  const toolsOf = (app: AppHandle): ToolEntry[] =>
    server.tools.list(apps).filter((entry) => entry.app === app);
  const pause$ = (ms: number): Observable<never> => timer(ms).pipe(ignoreElements());
  return defer(async () => builtIn.run(input, { toolsOf })).pipe(
    switchMap((result) => {
      if (!('output' in result)) return callAction$(result, requester);
      const { output, relistingMs } = result;
      const result$ = outcomeStep$({ output }, requester);
      if (relistingMs === undefined) return result$;
      // A client that is busy would read the notice and the result together, however far apart.
      const handled$ = (!isModern(client) && connection.handled$) || EMPTY;
      return concat(pause$(LIST_CHANGES_MERGED_MS), handled$, pause$(relistingMs), result$);
    }),
  );
}
