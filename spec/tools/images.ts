/** The start and the end of each format, which is all that is read of an image. */
export function png(width = 1, height = 1) {
  const bytes = Buffer.alloc(33);
  bytes.write('\x89PNG\r\n\x1a\n\0\0\0\rIHDR', 'latin1');
  bytes.writeUInt32BE(width, 16);
  bytes.writeUInt32BE(height, 20);
  return Buffer.concat([bytes, Buffer.from('0000000049454e44ae426082', 'hex')]);
}

export const jpeg = () => Buffer.from('ffd8ffe00004aaaaffc0000b080002000301011100ffd9', 'hex');
export const gif = () => Buffer.from('GIF89a\x01\0\x01\0\0\0\0;', 'latin1');

export function webp() {
  const bytes = Buffer.alloc(30);
  bytes.write('RIFF\x16\0\0\0WEBPVP8X\n', 'latin1');
  return bytes;
}

export const dataUrl = (mimeType, bytes) =>
  `data:${mimeType};base64,${Buffer.from(bytes).toString('base64')}`;
