import { imageMeta } from 'image-meta';
import type { ContentPart } from '../../core/app/tool-result.js';
import { toBase64, utf8TextOf } from '../../util/bytes.js';
import type { DataUrl } from './data-url.js';

export type Attachment = Exclude<ContentPart, { type: 'text' | 'resource_link' }>;

const LONGEST_SIDE = 8000;
/** What every model's API takes as an image. */
const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];
const MIME_SUBTYPES: Record<string, string> = { jpg: 'jpeg', svg: 'svg+xml' };
export const TEXT_TYPE = /^text\/|[/+](json|xml)$/;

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
  if (isCutOff(actualType, bytes)) return leftOut('it is cut off');
  if (Math.max(width, height) > LONGEST_SIDE || height === 0)
    return leftOut(`it is ${width} by ${height} pixels, and a side must be 1 to ${LONGEST_SIDE}`);
  return { type: 'image', mimeType: actualType, data: toBase64(bytes) };
}

/** Whether an image lacks the end that its format has. Other data may follow that end. */
function isCutOff(type: string, bytes: Uint8Array): boolean {
  const lastIndexOf = (...marker: number[]): number =>
    bytes.findLastIndex((_, at) => marker.every((byte, step) => bytes[at + step] === byte));
  switch (type) {
    case 'image/png':
      // The chunk IEND, with its checksum.
      return lastIndexOf(0x49, 0x45, 0x4e, 0x44, 0xae, 0x42, 0x60, 0x82) < 0;
    case 'image/jpeg':
      // A thumbnail has an end of its own, so the end must follow the last scan.
      return lastIndexOf(0xff, 0xd9) <= lastIndexOf(0xff, 0xda);
    case 'image/gif':
      return bytes.findLast((byte) => byte > 0x20) !== 0x3b;
    default:
      return bytes.length < new DataView(bytes.buffer, bytes.byteOffset).getUint32(4, true) + 8;
  }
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

/** Text that is blank, or is not UTF-8, stays bytes. */
export function toResourceBody(
  mimeType: string,
  bytes: Uint8Array,
): { text: string } | { blob: string } {
  const text = TEXT_TYPE.test(mimeType) ? utf8TextOf(bytes) : undefined;
  return text?.trim() ? { text } : { blob: toBase64(bytes) };
}

const toResource = (mimeType: string, bytes: Uint8Array, number: number): Attachment => ({
  type: 'resource',
  resource: { uri: `attachment://${number}`, mimeType, ...toResourceBody(mimeType, bytes) },
});
