import type { Tool } from '@modelcontextprotocol/server';
import type { ActionDescriptor } from '../../protocol/host-shapes.js';
import { withoutUndefined } from '../../protocol/json-values.js';
import { wellFormed } from '../well-formed.js';
import { publishedSchema } from './published-schema.js';

/**
 * An action as an MCP tool. It throws if MCP cannot take its input schema. The output schema stays
 * off the tool: in Tesseron it is advice, and MCP clients would enforce it.
 */
export function toTool(name: string, action: ActionDescriptor): Tool {
  const { description, inputSchema, annotations } = action;
  return withoutUndefined({
    name,
    description: wellFormed(description),
    inputSchema: publishedSchema(inputSchema),
    annotations:
      annotations &&
      withoutUndefined({
        readOnlyHint: annotations.readOnly,
        destructiveHint: annotations.destructive,
      }),
    _meta: annotations?.requiresConfirmation
      ? { 'tesseron/requiresConfirmation': true }
      : undefined,
  });
}
