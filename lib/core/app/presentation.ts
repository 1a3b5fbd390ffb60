import { ensure } from '../../protocol/errors.js';
import type { Icon } from '../../protocol/host-shapes.js';
import { isRecord, withoutUndefined } from '../../protocol/json-values.js';
import { DEFAULT_LIMITS } from '../../protocol/limits.js';
import { toJsonValue } from '../call/json-value.js';
import { readPart } from './definition.js';

/** How a client shows something to its user. */
export interface Presented {
  /** The name that people read. */
  readonly title?: string;
  readonly icons?: readonly Icon[];
}

/** What every kind of definition may tell a client about itself. */
export interface Described extends Presented {
  /** Published as MCP's `_meta`. */
  readonly meta?: Readonly<Record<string, unknown>>;
}

export interface Presentation {
  title?: string;
  icons?: Icon[];
  meta?: Record<string, unknown>;
}

const isOptionalText = (value: unknown): boolean =>
  value === undefined || typeof value === 'string';

function checkIcon(label: string, icon: Icon, at: string): void {
  const { src, mimeType, sizes = [], theme = 'light' } = icon ?? {};
  ensure(/^(https:\/\/|data:)\S+$/i.test(src), label, `${at}.src must be an https: or a data: URL`);
  ensure(isOptionalText(mimeType), label, `${at}.mimeType must be a string`);
  const areSizes = Array.isArray(sizes) && sizes.every((size) => /^(any|\d+x\d+)$/.test(size));
  ensure(areSizes, label, `${at}.sizes must be a list such as ["48x48"] or ["any"]`);
  ensure(theme === 'light' || theme === 'dark', label, `${at}.theme must be 'light' or 'dark'`);
}

/** A copy of these options as plain JSON. It throws if a client could not take one. */
export function readPresentation(label: string, { title, icons, meta }: Described): Presentation {
  ensure(isOptionalText(title), label, 'title must be a string');
  ensure(icons === undefined || Array.isArray(icons), label, 'icons must be a list');
  icons?.forEach((icon: Icon, index) => checkIcon(label, icon, `icons[${index}]`));
  ensure(meta === undefined || isRecord(meta), label, 'meta must be an object');
  const json = readPart(label, 'meta', () => toJsonValue(meta, 'it', DEFAULT_LIMITS.nesting));
  return JSON.parse(JSON.stringify({ title, icons, meta: json })) as Presentation;
}

export const presentationOf = ({ title, icons, meta }: Described): Presentation =>
  withoutUndefined({ title, icons, meta }) as Presentation;
