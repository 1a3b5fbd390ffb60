import { wellFormedJson } from '../tools/well-formed.js';

/** A value of the app's as plain JSON, which may be kept, and has no lone surrogate. */
export const wellFormedCopy = <T>(value: T): T =>
  wellFormedJson(JSON.parse(JSON.stringify(value)) as T);
