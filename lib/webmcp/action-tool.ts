import type { AppHandle } from '../core/app-handle.js';
import type { Caller } from '../core/caller.js';
import { toOutput } from '../core/to-output.js';
import type { ActionDescriptor } from '../protocol/host-shapes.js';
import { publishedSchema } from '../tools/published-schema.js';
import { wellFormed } from '../tools/well-formed.js';
import { toolRunner } from './tool-runner.js';
import type { PageTool } from './registrations.js';

export function actionTool(
  toolName: string,
  { name, description, inputSchema, annotations = {} }: ActionDescriptor,
  handle: AppHandle,
  caller: Caller,
): PageTool {
  const isConsequential = annotations.destructive || annotations.requiresConfirmation;
  return {
    listing: {
      name: toolName,
      // The browser refuses a tool with no description.
      description: wellFormed(description).trim() || name,
      inputSchema: publishedSchema(inputSchema),
      annotations: {
        readOnlyHint: annotations.readOnly ?? false,
        ...(isConsequential && { consequentialHint: true }),
      },
    },
    run: toolRunner(inputSchema, (input, cancel$) =>
      handle.call$({ name, input, cancel$ }, caller).pipe(toOutput()),
    ),
  };
}
