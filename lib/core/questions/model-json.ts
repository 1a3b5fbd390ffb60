import type { Validation } from '../../schema/validate.js';

const NAME = '(?:think|thinking|thought|reasoning)';
const OPENING = String.raw`(?:<${NAME}(?: [^<>\n]{0,200})?>|\[${NAME}\])`;
const CLOSING = String.raw`(?:</${NAME}>|\[/${NAME}\])`;
// A JSON string holds no line break, so what starts or ends a line is never part of a value.
const REASONING = new RegExp(String.raw`^[ \t]*${OPENING}[^]*?(?:${CLOSING}|(?![^]))`, 'gim');
/** Some servers put the opening tag in the prompt. */
const LONE_CLOSING_TAG = new RegExp(String.raw`^[ \t]*${CLOSING}|${CLOSING}[ \t]*$`, 'im');
const ANY_CLOSING_TAG = new RegExp(CLOSING, 'i');
const OPEN_TO_THE_END = new RegExp(`${OPENING}[^]*`, 'i');
const ANY_TAG = new RegExp(`${OPENING}|${CLOSING}`, 'i');
const START_OF_JSON = /\{\s*"|^\s*[[{]/;
/** A Markdown code fence. It ends at a run of backticks that starts or ends a line. */
const FENCE = /`{3,}(?:json\w*)?([^]*?)(?:^[ \t]*`{3,}|`{3,}[ \t]*$|(?![^]))/gim;

/** The distinct values of those texts that are JSON, as JSON. */
function valuesIn(texts: string[]): string[] {
  const values = texts.flatMap((text) => {
    try {
      return JSON.stringify(JSON.parse(text.trim()));
    } catch {
      return [];
    }
  });
  return [...new Set(values)];
}

const after = (tag: RegExp, text: string): string => {
  const found = tag.exec(text);
  return found ? text.slice(found.index + found[0].length) : text;
};

/** All of the text if it is JSON. Otherwise, what its fences hold and what stands between them. */
function candidatesIn(text: string): string[] {
  const whole = valuesIn([text]);
  if (whole.length > 0) return whole;
  const pieces = text.split(FENCE);
  const lastValue = pieces.findLastIndex((piece) => valuesIn([piece]).length > 0);
  // A value with more JSON after it, amid prose or cut off, was only a draft.
  const isDraft = pieces.slice(lastValue + 1).some((piece) => START_OF_JSON.test(piece));
  return isDraft ? [] : valuesIn(pieces);
}

function answersIn(reply: string): string[] {
  const answer = after(LONE_CLOSING_TAG, reply.replace(REASONING, ''));
  const candidates = candidatesIn(answer);
  // A tag amid a line marks reasoning too, unless it is part of the one answer.
  if (candidates.length === 1 && ANY_TAG.test(candidates[0]!)) return candidates;
  return candidatesIn(after(ANY_CLOSING_TAG, answer).replace(OPEN_TO_THE_END, ''));
}

/** A reasoning tag or a bracket that is never closed. */
function endsMidway(reply: string): boolean {
  const count = (pattern: RegExp): number => reply.match(pattern)?.length ?? 0;
  const tags = count(new RegExp(OPENING, 'gi')) - count(new RegExp(CLOSING, 'gi'));
  return tags > 0 || count(/[[{]/g) > count(/[\]}]/g);
}

/** The one JSON value that a model's reply gives as its answer. Its reasoning is never that. */
export function parseModelJson(reply: string): Validation<unknown> {
  const answers = answersIn(reply);
  if (answers.length === 1) return { value: JSON.parse(answers[0]!) };
  const message =
    answers.length > 1
      ? `The reply holds ${answers.length} different JSON values, and not one`
      : `The reply is not JSON${endsMidway(reply) ? ': it ends midway, as when maxTokens cuts it off' : ''}`;
  return { issues: [{ message }] };
}
