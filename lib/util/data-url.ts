/** `fromCharCode` takes its bytes as arguments, of which a call can have only so many. */
const CHUNK_BYTES = 8192;

export function toDataUrl(bytes: Uint8Array, mimeType = 'application/octet-stream'): string {
  let binary = '';
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES)
    binary += String.fromCharCode(...bytes.subarray(start, start + CHUNK_BYTES));
  return `data:${mimeType};base64,${btoa(binary)}`;
}
