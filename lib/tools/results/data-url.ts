import { binaryToBytes } from '../../util/bytes.js';
import { wellFormed } from '../well-formed.js';

/** Without a media type, "data:" is more likely the start of a sentence. */
const HEAD = /^data:([\w.+-]+\/[\w.+-]+)((?:;[^,]{0,200})?),/i;

export interface DataUrl {
  readonly mimeType: string;
  /** Undefined if the base64 is broken. */
  readonly bytes?: Uint8Array;
}

export function parseDataUrl(text: string): DataUrl | undefined {
  const [head, type, parameters = ''] = HEAD.exec(text) ?? [];
  if (!head || !type) return undefined;
  const mimeType = type.toLowerCase();
  // One character for each byte, as `atob` gives them.
  const body = text
    .slice(head.length)
    .replace(/[^ -~]+/g, (run) => encodeURIComponent(wellFormed(run)))
    .replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
  if (!/;\s*base64\s*$/i.test(parameters)) return { mimeType, bytes: binaryToBytes(body) };
  try {
    return { mimeType, bytes: binaryToBytes(atob(body.replaceAll('-', '+').replaceAll('_', '/'))) };
  } catch {
    return { mimeType };
  }
}
