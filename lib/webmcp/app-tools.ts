import { tap, type Observable } from 'rxjs';
import { isConsequential } from '../core/app/action.js';
import type { AppHandle } from '../core/app/app-handle.js';
import type { Caller } from '../core/call/caller.js';
import { toOutput } from '../core/call/events.js';
import type { OnError } from '../protocol/errors.js';
import type { ActionDescriptor } from '../protocol/host-shapes.js';
import { publishedSchema } from '../tools/listing/published-schema.js';
import { wellFormed } from '../tools/well-formed.js';
import { memoize } from '../util/memoize.js';
import { notPublished, type PageTool } from './registrations.js';
import { resourceTool } from './resource-tool.js';
import { toolRunner } from './tool-runner.js';

function actionTool(
  toolName: string,
  { name, description, inputSchema, annotations = {} }: ActionDescriptor,
  handle: AppHandle,
  caller: Caller,
): PageTool {
  return {
    listing: {
      name: toolName,
      // The browser refuses a tool with no description.
      description: wellFormed(description).trim() || name,
      inputSchema: publishedSchema(inputSchema),
      annotations: {
        readOnlyHint: annotations.readOnly ?? false,
        ...(isConsequential(annotations) && { consequentialHint: true }),
      },
    },
    run: toolRunner(inputSchema, (input, cancel$, notes) =>
      handle.call$({ name, input, cancel$ }, caller).pipe(
        tap((event) => notes.observe(event)),
        toOutput(),
      ),
    ),
  };
}

/** Gives a function that lists the app's tools as they are now. */
export function toolLister(
  handle: AppHandle,
  caller: Caller & { readonly closed$: Observable<unknown> },
  prefix: string,
  onError: OnError,
): () => PageTool[] {
  const toolOf = memoize((action: ActionDescriptor): PageTool[] => {
    const name = prefix + action.name;
    try {
      return [actionTool(name, action, handle, caller)];
    } catch (cause) {
      onError(notPublished(name, cause));
      return [];
    }
  });

  return () => {
    const actions = handle.actions.current;
    const tools = [...actions.values()].flatMap(toolOf);
    if (handle.resources.current.size === 0) return tools;
    let reader = 'read_resource';
    while (actions.has(reader)) reader += '_';
    return [...tools, resourceTool(prefix + reader, handle, caller.closed$)];
  };
}
