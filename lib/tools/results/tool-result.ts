import { toolResult, type ContentPart, type ToolResult } from '../../core/app/tool-result.js';
import { isRecord, orNull, recordOf, withoutUndefined } from '../../protocol/json-values.js';
import { MIB } from '../../protocol/limits.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { isUnderResult } from '../listing/tool.js';
import type { CallToolResult } from '../mcp-shapes.js';
import { visibleText, wellFormedCopy } from '../well-formed.js';
import type { Attachment } from './attachment.js';
import { textPart } from './content.js';
import { describeError } from './describe-error.js';
import { detach } from './detach.js';
import { jsonBytes, MAX_MESSAGE_BYTES, MAX_RESULT_BYTES, tooLarge } from './message-size.js';
import { withNotes } from './notes.js';
import { cutText, type Cutting } from './pages.js';

export interface ResultOptions {
  readonly notes?: readonly string[];
  /** The action's, so that an error names fields as they were published. */
  readonly inputSchema?: JsonSchema;
  /** Without it, nothing is cut. */
  readonly cut?: Cutting | undefined;
}

/** What a message leaves for its result. */
const ROOM_BYTES = MAX_MESSAGE_BYTES - 1024;
/** JSON this short fits a message, however it is encoded and escaped. */
const SHORT_CHARS = MIB;

export function toToolResult(output: unknown, options: ResultOptions = {}): CallToolResult {
  const json = (JSON.stringify(orNull(output)) as string | undefined) ?? 'null';
  if (json.length < SHORT_CHARS) return present(json, options);

  const bytes = jsonBytes(output);
  if (bytes > MAX_RESULT_BYTES) return toToolError(tooLarge('The result', bytes), options);
  const result = present(json, options);
  if (jsonBytes(result) < ROOM_BYTES) return result;
  // An object goes twice, as text and as structure, and the text's quotes are escaped again.
  const textBytes = jsonBytes(result.content);
  return textBytes < ROOM_BYTES
    ? { content: result.content }
    : toToolError(tooLarge('The result, as text,', textBytes), options);
}

/** The result of a tool with an `outputSchema`, whose structure is whole even if its text is cut. */
export function toPublishedResult(
  output: unknown,
  outputSchema: unknown,
  options: ResultOptions,
): CallToolResult {
  const { content, isError } = toToolResult(output, options);
  if (isError) return { content, isError };
  const structuredContent = recordOf(
    wellFormedCopy(isUnderResult(outputSchema) ? { result: output } : output),
  );
  if (jsonBytes([content, structuredContent]) < ROOM_BYTES) return { content, structuredContent };
  return {
    content: [textPart('The result is in structuredContent.'), ...notes(options)],
    structuredContent,
  };
}

/** What a handler made with `toolResult()`. It is checked again, since it may come from any host. */
export function toOwnResult(output: unknown, options: ResultOptions): CallToolResult {
  const bytes = jsonBytes(output);
  if (bytes > MAX_RESULT_BYTES) return toToolError(tooLarge('The result', bytes), options);
  const { content, structuredContent, isError, meta } = toolResult(
    wellFormedCopy(output) as ToolResult,
  );
  return withoutUndefined({
    content: [...content, ...notes(options)],
    structuredContent,
    isError,
    _meta: meta,
  });
}

export function toToolError(error: unknown, options: ResultOptions = {}): CallToolResult {
  const text = describeError(error, options.inputSchema);
  return { isError: true, content: [...textParts(text, options), ...notes(options)] };
}

function present(json: string, options: ResultOptions): CallToolResult {
  const { value, text: valueJson, attachments, isOneAttachment } = detach(json);
  const attached = attachments.flatMap((part) => attachmentParts(part, options));
  if (isOneAttachment) return { content: [...attached, ...notes(options)] };

  const text = typeof value === 'string' ? visibleText(value) : valueJson;
  // Gemini CLI takes a text that parses as JSON for the structure, and wants an object there.
  const needsWrapping = typeof value === 'string' ? isJsonButNoObject(text) : !isRecord(value);
  const structure = needsWrapping ? { result: value } : isRecord(value) ? value : undefined;

  // Codex shows a structure in place of all the parts.
  if (attached.length > 0) {
    const shown = needsWrapping ? JSON.stringify(structure) : text;
    return { content: [...textParts(shown, options), ...attached, ...notes(options)] };
  }
  const content = [...textParts(text, options), ...notes(options)];
  return structure && !isTooLong(text, options.cut)
    ? { content, structuredContent: withNotes(structure, options.notes ?? []) }
    : { content };
}

function isJsonButNoObject(text: string): boolean {
  // Spares most texts the cost of a failed parse.
  if (!/^\s*(["[\d-]|true|false|null)/.test(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

const isTooLong = (text: string, cut?: Cutting): boolean =>
  text.length > (cut?.maxChars ?? Infinity);

const textParts = (text: string, { cut }: ResultOptions): ContentPart[] =>
  cut && isTooLong(text, cut) ? cutText(text, cut) : [textPart(text)];

/** A model reads an attached text like any other, so the same limit holds. */
function attachmentParts(part: Attachment, { cut }: ResultOptions): ContentPart[] {
  const text = part.type === 'resource' && 'text' in part.resource ? part.resource.text : '';
  return cut && isTooLong(text, cut) ? cutText(text, cut) : [part];
}

const notes = (options: ResultOptions): ContentPart[] => options.notes?.map(textPart) ?? [];
