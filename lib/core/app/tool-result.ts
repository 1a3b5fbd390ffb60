import { ensure } from '../../protocol/errors.js';
import { isRecord, withoutUndefined } from '../../protocol/json-values.js';

const BRAND = Symbol.for('tesseron-rx.tool-result');

/** One of MCP's content blocks: a text, an image, audio, a resource or a link to one. */
export type ContentPart =
  | { type: 'text'; text: string }
  | { type: 'image' | 'audio'; data: string; mimeType: string }
  | { type: 'resource_link'; uri: string; name: string; mimeType?: string; description?: string }
  | {
      type: 'resource';
      resource: { uri: string; mimeType?: string } & ({ text: string } | { blob: string });
    };

/** What `toolResult()` takes and gives. */
export interface ToolResult<Structure = Record<string, unknown>> {
  readonly content: readonly (ContentPart & { annotations?: object; _meta?: object })[];
  readonly structuredContent?: Structure;
  readonly isError?: boolean;
  /** Sent as `_meta`. */
  readonly meta?: Readonly<Record<string, unknown>>;
}

const TEXTS_OF_PART = new Map<unknown, string[]>([
  ['text', ['text']],
  ['image', ['data', 'mimeType']],
  ['audio', ['data', 'mimeType']],
  ['resource_link', ['uri', 'name']],
]);

function isPart(part: unknown): boolean {
  if (!isRecord(part)) return false;
  if (part.type !== 'resource')
    return TEXTS_OF_PART.get(part.type)?.every((key) => typeof part[key] === 'string') ?? false;
  const { uri, text, blob } = isRecord(part.resource) ? part.resource : part;
  return typeof uri === 'string' && typeof (text ?? blob) === 'string';
}

/**
 * An output that an MCP client gets as it stands. It throws if MCP could not take it.
 *
 * ```ts
 * handler: () => toolResult({ content: [{ type: 'text', text: 'Sold out' }], isError: true });
 * ```
 */
export function toolResult<Structure extends object = Record<string, unknown>>(
  result: ToolResult<Structure>,
): ToolResult<Structure> {
  const { content, structuredContent, isError, meta } = result;
  const label = 'toolResult()';
  ensure(Array.isArray(content), label, 'content must be a list');
  const odd = content.findIndex((part) => !isPart(part));
  ensure(odd < 0, label, `content[${odd}] is not one of MCP's parts, or lacks one of its fields`);
  ensure(isRecord(structuredContent ?? {}), label, 'structuredContent must be an object');
  ensure(typeof (isError ?? false) === 'boolean', label, 'isError must be true or false');
  ensure(isRecord(meta ?? {}), label, 'meta must be an object');
  const fields = withoutUndefined({ content, structuredContent, isError, meta });
  return Object.assign(fields, { [BRAND]: true });
}

export const isToolResult = (value: unknown): value is ToolResult =>
  typeof value === 'object' && value !== null && BRAND in value;
