import type { Validation } from '../../schema/validate.js';

/** The JSON in a model's reply: all of it, or what a Markdown fence holds. */
export function parseModelJson(reply: string): Validation<unknown> {
  const fenced = reply.replace(/^.*?```+(json\w*)?/is, '');
  // A JSON string holds no line break, so backticks that start a line are never part of a value.
  const candidates = [
    reply,
    fenced.split(/\n[ \t]*```/, 1)[0]!,
    fenced.slice(0, fenced.lastIndexOf('```')),
  ];
  for (const candidate of candidates) {
    try {
      return { value: JSON.parse(candidate.trim()) };
    } catch {
      continue;
    }
  }
  return { issues: [{ message: 'The reply is not JSON' }] };
}
