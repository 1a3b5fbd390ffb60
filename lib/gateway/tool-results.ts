import { unescape } from 'node:querystring';
import type { CallToolResult, ImageContent } from '@modelcontextprotocol/server';
import { ErrorCode, messageOf, TesseronError } from '../protocol/errors.js';
import { isRecord } from '../protocol/json-values.js';
import { MIB } from '../protocol/limits.js';
import { mapValues } from '../schema/subschemas.js';
import { jsonBytes, MAX_MESSAGE_BYTES, MAX_RESULT_BYTES, tooLarge } from './message-size.js';

/** What a message leaves for its result. */
const ROOM_BYTES = MAX_MESSAGE_BYTES - 1024;
const IMAGE_URL_HEAD = /^data:(image\/[\w.+-]+)([^,]{0,200}),/i;

function toImage(value: unknown): ImageContent | undefined {
  const [head, mimeType, parameters] =
    (typeof value === 'string' && IMAGE_URL_HEAD.exec(value)) || [];
  if (!head || !mimeType) return undefined;
  const body = (value as string).slice(head.length);
  const bytes = /;base64$/i.test(parameters ?? '')
    ? Buffer.from(unescape(body), 'base64')
    : Buffer.from(unescape(body));
  return { type: 'image', mimeType: mimeType.toLowerCase(), data: bytes.toString('base64') };
}

export function toToolResult(output: unknown): CallToolResult {
  const json = JSON.stringify(output);
  const bytes = Buffer.byteLength(json);
  if (bytes > MAX_RESULT_BYTES) return toToolError(tooLarge('The result', bytes));
  const result = isRecord(output)
    ? objectResult(output, json)
    : {
        content: [
          toImage(output) ?? {
            type: 'text' as const,
            text: typeof output === 'string' ? output : json,
          },
        ],
      };
  if (bytes < MIB || jsonBytes(result) < ROOM_BYTES) return result;
  // An object goes twice, as text and as structure, and the text's quotes are escaped again.
  const textBytes = jsonBytes(result.content);
  return textBytes < ROOM_BYTES
    ? { content: result.content }
    : toToolError(tooLarge('The result, as text,', textBytes));
}

function objectResult(output: object, json: string): CallToolResult {
  const images: ImageContent[] = [];
  const fields = mapValues(output, (value) => {
    const image = toImage(value);
    return image ? `[image ${images.push(image)}]` : value;
  });
  const content = [
    { type: 'text' as const, text: images.length > 0 ? JSON.stringify(fields) : json },
    ...images,
  ];
  return { content, structuredContent: fields };
}

/** An app's error as text, since MCP clients would misread its code as one of their own. */
export function describeError(error: unknown): string {
  if (!(error instanceof TesseronError)) return messageOf(error);
  const [name] = Object.entries(ErrorCode).find(([, code]) => code === error.code) ?? ['Error'];
  return `${name} (${error.code}): ${error.message}${error.data === undefined ? '' : `\n${JSON.stringify(error.data)}`}`;
}

export const toToolError = (error: unknown): CallToolResult => ({
  isError: true,
  content: [{ type: 'text', text: describeError(error) }],
});
