/** `fromCharCode` takes its bytes as arguments, of which a call can have only so many. */
const CHUNK_BYTES = 8192;

export function toBase64(bytes: Uint8Array): string {
  let binary = '';
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES)
    binary += String.fromCharCode(...bytes.subarray(start, start + CHUNK_BYTES));
  return btoa(binary);
}

export const toDataUrl = (bytes: Uint8Array, mimeType = 'application/octet-stream'): string =>
  `data:${mimeType};base64,${toBase64(bytes)}`;

/** Takes a text with one character for each byte, as `atob` gives it. */
export function binaryToBytes(binary: string): Uint8Array {
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

export const utf8BytesOf = (text: string): Uint8Array<ArrayBuffer> =>
  new TextEncoder().encode(text);

// The decoder is made at its first use, since jsdom has no `TextDecoder`.
let utf8: TextDecoder | undefined;

/** Undefined if the bytes are not UTF-8. */
export function utf8TextOf(bytes: Uint8Array | ArrayBuffer): string | undefined {
  try {
    return (utf8 ??= new TextDecoder('utf-8', { fatal: true })).decode(bytes);
  } catch {
    return undefined;
  }
}
