import type { AudioContent, EmbeddedResource, ImageContent } from '@modelcontextprotocol/server';
import { imageMeta } from 'image-meta';
import { toBase64, utf8TextOf } from '../../util/bytes.js';
import type { DataUrl } from './data-url.js';

export type Attachment = ImageContent | AudioContent | EmbeddedResource;

const LONGEST_SIDE = 8000;
/** What every model's API takes as an image. */
const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];
const MIME_SUBTYPES: Record<string, string> = { jpg: 'jpeg', svg: 'svg+xml' };
const TEXT_TYPE = /^text\/|[/+](json|xml)$/;

/**
 * A data URL as the part that MCP has for it, or else a note that says why it was left out: one
 * part that a model's API refuses breaks the whole conversation.
 */
export function toAttachment({ mimeType, bytes }: DataUrl, number: number): Attachment | string {
  const leftOut = (reason: string): string => `[${mimeType} left out: ${reason}]`;
  if (!bytes) return leftOut('its base64 is broken');
  if (bytes.length === 0) return leftOut('it has no data');
  if (mimeType.startsWith('audio/')) return { type: 'audio', mimeType, data: toBase64(bytes) };
  if (!mimeType.startsWith('image/')) return toResource(mimeType, bytes, number);

  const image = readHeader(bytes);
  if (!image)
    return IMAGE_TYPES.includes(mimeType)
      ? leftOut('its bytes are not an image')
      : toResource(mimeType, bytes, number);
  const { actualType, width, height } = image;
  if (!IMAGE_TYPES.includes(actualType))
    return toResource(IMAGE_TYPES.includes(mimeType) ? actualType : mimeType, bytes, number);
  if (Math.max(width, height) > LONGEST_SIDE || height === 0)
    return leftOut(`it is ${width} by ${height} pixels, and a side must be 1 to ${LONGEST_SIDE}`);
  return { type: 'image', mimeType: actualType, data: toBase64(bytes) };
}

function readHeader(
  bytes: Uint8Array,
): { actualType: string; width: number; height: number } | undefined {
  try {
    const { type = '', width, height } = imageMeta(bytes);
    return { actualType: `image/${MIME_SUBTYPES[type] ?? type}`, width, height };
  } catch {
    return undefined;
  }
}

function toResource(mimeType: string, bytes: Uint8Array, number: number): EmbeddedResource {
  const text = TEXT_TYPE.test(mimeType) ? utf8TextOf(bytes) : undefined;
  // Text that is blank, or is not UTF-8, stays bytes.
  const body = text?.trim() ? { text } : { blob: toBase64(bytes) };
  return { type: 'resource', resource: { uri: `attachment://${number}`, mimeType, ...body } };
}
