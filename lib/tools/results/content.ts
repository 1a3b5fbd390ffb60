import type { ContentPart } from '../../core/app/tool-result.js';
import { visibleText } from '../well-formed.js';
import { toAttachment } from './attachment.js';
import { parseDataUrl } from './data-url.js';

export const textPart = (text: string): ContentPart => ({ type: 'text', text });

/** One string as one part: a data URL as what it holds, and anything else as text. */
export function toContent(text: string): ContentPart {
  const url = parseDataUrl(text);
  const part = url ? toAttachment(url, 1) : visibleText(text);
  return typeof part === 'string' ? textPart(part) : part;
}
