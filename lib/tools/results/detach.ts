import { mapStrings, wellFormed } from '../well-formed.js';
import { toAttachment, type Attachment } from './attachment.js';
import { parseDataUrl } from './data-url.js';

/** How a data URL, and half an emoji, look in JSON. */
const NEEDS_CARE = /"data:|\\ud[89a-f]/i;

export interface Detached {
  /** Plain, well-formed JSON, with a label such as `[image 1]` in place of each data URL. */
  readonly value: unknown;
  /** The JSON text of `value`. */
  readonly text: string;
  readonly attachments: readonly Attachment[];
  /** The output was one data URL, and so needs no text. */
  readonly isOneAttachment: boolean;
}

/** Takes the data URLs out of an output's JSON, at any depth. */
export function detach(json: string): Detached {
  const output: unknown = JSON.parse(json);
  const attachments: Attachment[] = [];
  if (!NEEDS_CARE.test(json))
    return { value: output, text: json, attachments, isOneAttachment: false };

  // An image that stands in many rows is sent once.
  const labels = new Map<string, string>();
  function labelOf(text: string): string {
    const url = parseDataUrl(text);
    if (!url) return wellFormed(text);
    const part = toAttachment(url, attachments.length + 1);
    const label = typeof part === 'string' ? part : `[${part.type} ${attachments.push(part)}]`;
    labels.set(text, label);
    return label;
  }

  const value = mapStrings(output, (text) => labels.get(text) ?? labelOf(text));
  const isOneAttachment = typeof output === 'string' && attachments.length > 0;
  return { value, text: JSON.stringify(value), attachments, isOneAttachment };
}
