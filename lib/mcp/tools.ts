import { setTimeout as delay } from 'node:timers/promises';
import {
  ProtocolError,
  ProtocolErrorCode,
  type CallToolRequest,
  type CallToolResult,
  type InputRequiredResult,
  type Tool,
} from '@modelcontextprotocol/server';
import { catchError, defer, map, mergeMap, of, type Observable } from 'rxjs';
import { readInput } from '../tools/input/read-input.js';
import { Notes } from '../tools/results/notes.js';
import { PAGE_INPUT } from '../tools/results/pages.js';
import { toToolError, toToolResult, type ResultOptions } from '../tools/results/tool-result.js';
import { clip, wellFormed } from '../tools/well-formed.js';
import type { ActionCall, BuiltInContext, BuiltInTool } from './built-in-tool.js';
import { LIST_CHANGES_MERGED_MS } from './changes.js';
import { PAGING_TOOL } from './cut-results.js';
import { listedResources } from './resource-list.js';
import { demandCapability, resumeCall, runCall, type CallApp } from './run-call.js';
import type { ServedRequest } from './served-request.js';

type Input = Record<string, unknown>;

export function listTools({ service, visitor }: ServedRequest): Tool[] {
  const { builtInTools = [], hidesActions } = service.settings;
  const entries = [...builtInTools, ...(hidesActions ? [] : service.tools.list(visitor.apps))];
  return [...entries.map(({ tool }) => tool), ...(service.cutResults ? [PAGING_TOOL] : [])];
}

export async function callTool(
  served: ServedRequest,
  { name, arguments: input = {} }: CallToolRequest['params'],
): Promise<CallToolResult | InputRequiredResult> {
  const { service, visitor, client } = served;
  const target = `tool ${name}`;
  const resumed = resumeCall<CallToolResult>(served, target, () =>
    service.tools.isHidden(visitor.apps, name),
  );
  if (resumed) return resumed;

  const { builtInTools, hidesActions, onUse } = service.settings;
  const builtIn = builtInTools?.find(({ tool }) => tool.name === name);
  const find = () => (builtIn || hidesActions ? undefined : service.tools.find(visitor.apps, name));
  const ready = onUse?.(client);
  const entry = find() ?? (await ready?.then(find));
  if (entry) {
    const call = { app: entry.app, name: entry.action.name, input };
    return runCall(served, target, (callApp) => actionResult$(served, call, callApp));
  }
  if (builtIn)
    return runCall(served, target, (callApp) => builtInResult$(served, builtIn, input, callApp));
  const { cutResults } = service;
  if (!cutResults || name !== PAGING_TOOL.name) throw unknownTool(served, name);
  try {
    return cutResults.page(visitor.owner, readInput(PAGE_INPUT, input).input as Input);
  } catch (error) {
    return toToolError(error);
  }
}

function unknownTool({ service }: ServedRequest, name: string): ProtocolError {
  const shown = wellFormed(clip(name, 200));
  return new ProtocolError(
    ProtocolErrorCode.InvalidParams,
    service.settings.unknownTool?.(shown) ??
      `There is no tool ${shown}. List the tools again, and call one of those.`,
  );
}

function actionResult$(
  served: ServedRequest,
  { app, name, input: args }: ActionCall,
  callApp: CallApp,
): Observable<CallToolResult> {
  const inputSchema = app.actions.get(name)?.inputSchema ?? {};
  let options: ResultOptions = { ...cutOptions(served), inputSchema };
  return defer(() => {
    const { input, ignored } = readInput(inputSchema, args);
    const notes = new Notes();
    notes.addIgnored(ignored);
    options = { ...options, notes: notes.texts };
    return callApp(app, (caller) => app.call$({ name, input }, caller));
  }).pipe(
    map((output) => toToolResult(output, options)),
    catchError((error: unknown) => {
      demandCapability(served, error);
      return of(toToolError(error, options));
    }),
  );
}

function builtInResult$(
  served: ServedRequest,
  builtIn: BuiltInTool,
  input: Input,
  callApp: CallApp,
): Observable<CallToolResult> {
  return defer(async () => builtIn.run(input, contextOf(served))).pipe(
    mergeMap((outcome) =>
      'output' in outcome
        ? of(toToolResult(outcome.output, cutOptions(served)))
        : actionResult$(served, outcome, callApp),
    ),
    catchError((error: unknown) => of(toToolError(error, cutOptions(served)))),
  );
}

const cutOptions = ({ service: { cutResults }, visitor }: ServedRequest): ResultOptions =>
  cutResults ? { cut: cutResults.cuttingFor(visitor.owner) } : {};

const contextOf = ({ service, visitor, reportsHandled }: ServedRequest): BuiltInContext => ({
  toolsOf: (app) => service.tools.list(visitor.apps).filter((entry) => entry.app === app),
  resourcesOf: listedResources,
  async afterToolsAnnounced(ms) {
    await delay(LIST_CHANGES_MERGED_MS);
    // A client that is busy would read the notice and the result together, however far apart.
    await reportsHandled?.();
    await delay(ms);
  },
});
