import type { Observable } from 'rxjs';
import type { AppHandle } from '../core/app-handle.js';
import type { Caller } from '../core/caller.js';
import type { OnError } from '../protocol/errors.js';
import type { ActionDescriptor } from '../protocol/host-shapes.js';
import { memoize } from '../util/memoize.js';
import { actionTool } from './action-tool.js';
import { notPublished, type PageTool } from './registrations.js';
import { resourceTool } from './resource-tool.js';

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
