import type { Validation } from './validate.js';

/** The JSON in a model's reply: all of it, or what a Markdown fence holds. */
export function parseModelJson(reply: string): Validation<unknown> {
  const afterOpening = reply.split(/`{3,}(?:json\w*)?/i, 1)[0]?.length ?? 0;
  const fenced = reply.slice(afterOpening).replace(/^`+(?:json\w*)?/i, '');
  // A JSON string holds no line break, so backticks that start a line are never part of a value.
  const candidates = [reply, fenced.split(/\n[ \t]*```/, 1)[0] ?? '', fenced.slice(0, fenced.lastIndexOf('```'))];
  for (const candidate of candidates) {
    try {
      return { value: JSON.parse(candidate.trim()) };
    } catch {
      continue;
    }
  }
  return { issues: [{ message: 'The reply is not JSON' }] };
}
