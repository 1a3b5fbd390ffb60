import type { ContentPart } from '../../core/app/tool-result.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { invalidInput } from '../../schema/issues.js';
import type { CallToolResult } from '../mcp-shapes.js';
import { clip } from '../well-formed.js';
import { textPart } from './content.js';

export interface Paging {
  readonly maxChars: number;
  /** The tool that takes `PAGE_INPUT`, for clients that follow no links. */
  readonly readTool: string;
}

export interface Cutting extends Paging {
  /** Stores a whole text, and gives the URI by which it is read. */
  keep(whole: string): string;
}

export const PAGE_INPUT: JsonSchema = {
  type: 'object',
  properties: {
    uri: { type: 'string', description: 'As the notice of the cut gave it' },
    offset: { type: 'integer', minimum: 0, description: 'Where the page starts. Default: 0' },
  },
  required: ['uri'],
};

/** The room that a page leaves for its notice, so that both together stay within the limit. */
const NOTICE_CHARS = 400;

/** The first page of a text that is too long, and a link to the whole. */
export function cutText(whole: string, cut: Cutting): ContentPart[] {
  const uri = cut.keep(whole);
  return [
    textPart(pageOf(whole, uri, 0, cut)),
    { type: 'resource_link', uri, name: 'The whole result', mimeType: 'text/plain' },
  ];
}

export function toPage(
  whole: string,
  { uri, offset = 0 }: { uri: string; offset?: unknown },
  paging: Paging,
): CallToolResult {
  if (
    typeof offset !== 'number' ||
    !Number.isInteger(offset) ||
    offset < 0 ||
    offset >= whole.length
  )
    throw invalidInput(['offset'], `expected an integer from 0 to ${whole.length - 1}`);
  return { content: [textPart(pageOf(whole, uri, clip(whole, offset).length, paging))] };
}

/**
 * The notice goes in the same text as the page. That text then never parses as JSON, which a client
 * might reject.
 */
function pageOf(whole: string, uri: string, start: number, { maxChars, readTool }: Paging): string {
  const room = Math.max(maxChars - NOTICE_CHARS, Math.ceil(maxChars / 2), '😀'.length);
  const page = clip(whole.slice(start), room);
  const end = start + page.length;
  const place = `characters ${start} to ${end} of ${whole.length}`;
  const notice =
    end < whole.length
      ? `The result is cut: these are ${place}. To read on, call ${readTool} with ${JSON.stringify({ uri, offset: end })}`
      : `The end of the result: these are ${place}`;
  return `${page}\n\n[${notice}]`;
}
