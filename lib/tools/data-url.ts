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
  const body = toBinary(new TextEncoder().encode(text.slice(head.length))).replace(
    /%([\da-f]{2})/gi,
    (_, hex: string) => String.fromCharCode(parseInt(hex, 16)),
  );
  if (!/;\s*base64\s*$/i.test(parameters)) return { mimeType, bytes: toBytes(body) };
  try {
    return { mimeType, bytes: toBytes(atob(body.replaceAll('-', '+').replaceAll('_', '/'))) };
  } catch {
    return { mimeType };
  }
}

export const toBase64 = (bytes: Uint8Array): string => btoa(toBinary(bytes));

/** A call takes only so many arguments. */
const BYTES_AT_ONCE = 8192;

function toBinary(bytes: Uint8Array): string {
  let binary = '';
  for (let start = 0; start < bytes.length; start += BYTES_AT_ONCE)
    binary += Reflect.apply(
      String.fromCharCode,
      null,
      bytes.subarray(start, start + BYTES_AT_ONCE),
    );
  return binary;
}

function toBytes(binary: string): Uint8Array {
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}
