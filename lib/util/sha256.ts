import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';
import { utf8BytesOf } from './bytes.js';

/** In hex. Web Crypto has only a Promise for it, which would escape virtual time. */
export const sha256Of = (text: string): string => bytesToHex(sha256(utf8BytesOf(text)));
