import { noop } from 'rxjs';
import type { Presentation } from '../../core/app/presentation.js';
import type { ActionDescriptor } from '../../protocol/host-shapes.js';
import { isRecord, recordOf, withoutUndefined } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { mapSubschemas } from '../../schema/subschemas.js';
import type { Tool } from '../mcp-shapes.js';
import { wellFormed, wellFormedJson } from '../well-formed.js';
import { withValidHeaders } from './param-headers.js';
import { publishedSchema } from './published-schema.js';

/** A definition's title, icons and meta under MCP's names. */
export const toMcpPresentation = ({
  title,
  icons,
  meta,
}: Presentation): Pick<Tool, 'title' | 'icons' | '_meta'> =>
  wellFormedJson(withoutUndefined({ title, icons, _meta: meta }));

/** MCP's structured content is an object, so any other output stands under `result`. */
export const isUnderResult = (outputSchema: unknown): boolean =>
  recordOf(outputSchema).type !== 'object';

function publishedOutput(outputSchema: JsonSchema): JsonSchema {
  if (!isUnderResult(outputSchema)) return wellFormedJson(outputSchema);
  const moved = (schema: JsonSchema): JsonSchema => ({
    ...mapSubschemas(schema, moved),
    ...(typeof schema.$ref === 'string' && {
      $ref: schema.$ref.replace(/^#(?=\/|$)/, '#/properties/result'),
    }),
  });
  const { $schema, ...result } = moved(outputSchema);
  return wellFormedJson({ type: 'object', properties: { result }, required: ['result'] });
}

/**
 * An action as an MCP tool. It throws if MCP cannot take its input schema. Clients enforce an
 * output schema, so it is published only where the app enforces it too.
 */
export function toTool(
  name: string,
  action: ActionDescriptor,
  warn: (problem: string) => void = noop,
): Tool {
  const { description, inputSchema, outputSchema, publishOutput, annotations } = action;
  const confirmation = annotations?.requiresConfirmation && {
    'tesseron/requiresConfirmation': true,
  };
  return withoutUndefined({
    name,
    description: wellFormed(description),
    inputSchema: withValidHeaders(publishedSchema(inputSchema), warn),
    outputSchema:
      publishOutput && isRecord(outputSchema) ? publishedOutput(outputSchema) : undefined,
    annotations:
      annotations &&
      withoutUndefined({
        readOnlyHint: annotations.readOnly,
        destructiveHint: annotations.destructive,
        idempotentHint: annotations.idempotent,
        openWorldHint: annotations.openWorld,
      }),
    ...toMcpPresentation({
      ...action,
      meta: confirmation ? { ...action.meta, ...confirmation } : action.meta,
    }),
  });
}
