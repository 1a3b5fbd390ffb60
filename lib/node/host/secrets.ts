import { createHash, randomBytes, randomInt, timingSafeEqual } from 'node:crypto';

const CODE_ALPHABET = 'ABCDEFGHJKMNPQRSTUVWXYZ23456789';

/** What a host mints for one claim. */
export interface Claim {
  readonly code: string;
  readonly sessionId: string;
  readonly resumeToken: string;
}

export const mintId = (prefix: string): string => `${prefix}${randomBytes(12).toString('hex')}`;

export const mintToken = (): string => randomBytes(24).toString('base64url');

export function mintClaim(): Claim {
  const draw = (length: number): string =>
    Array.from({ length }, () => CODE_ALPHABET[randomInt(CODE_ALPHABET.length)]).join('');
  return { code: `${draw(4)}-${draw(2)}`, sessionId: mintId('s_'), resumeToken: mintToken() };
}

const digest = (secret: string): Buffer => createHash('sha256').update(secret).digest();

/** Compares two secrets in constant time, whatever their lengths. */
export const sameSecret = (left: string, right: string): boolean =>
  timingSafeEqual(digest(left), digest(right));
