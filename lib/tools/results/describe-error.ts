import { ErrorCode, TesseronError } from '../../protocol/errors.js';
import { isRecord } from '../../protocol/json-values.js';
import { messageOf } from '../../protocol/message-of.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { INVALID_INPUT, isIssue, MOST_ISSUES, summarize, type Issue } from '../../schema/issues.js';
import { fieldNamesOf, publishedPath } from '../listing/field-names.js';
import { wellFormed, wellFormedJson } from '../well-formed.js';

const MOST_SHOWN = 20;

const issueLine = (issue: Issue): string => summarize([issue]);

type Cause = { readonly message: string; readonly data?: unknown };

/**
 * An app's error as text, since MCP clients would misread its code as one of their own. With the
 * action's schema, it names fields as they were published.
 */
export function describeError(error: unknown, inputSchema: JsonSchema = {}): string {
  if (!(error instanceof TesseronError)) return wellFormed(messageOf(error)).trim() || 'Error';
  const [name] = Object.entries(ErrorCode).find(([, code]) => code === error.code) ?? ['Error'];
  const { message, data } = saidOnce(error, inputSchema);
  const json = JSON.stringify(data) as string | undefined;
  const details = json ? `\n${JSON.stringify(wellFormedJson(JSON.parse(json)))}` : '';
  return `${name} (${error.code}): ${wellFormed(message)}${details}`;
}

/** A validator's issues come twice: the first few in the message, and all of them in `data`. */
function saidOnce(error: Cause, inputSchema: JsonSchema): Cause {
  const { issues, ...others } = isRecord(error.data) ? error.data : { issues: error.data };
  if (!Array.isArray(issues) || issues.length === 0 || !issues.every(isIssue)) return error;
  const data = Object.keys(others).length > 0 ? others : undefined;
  const heading = headingOf(error.message, issues);
  if (heading === undefined) return error;

  const names = fieldNamesOf(inputSchema);
  const lines = issues
    .slice(0, MOST_SHOWN)
    .map(({ path, message }) =>
      issueLine({ path: publishedPath(path, names), message: withoutInvalidInput(message) }),
    );
  const atLeast = issues.length === MOST_ISSUES ? 'at least ' : '';
  if (issues.length > MOST_SHOWN) lines.push(`and ${atLeast}${issues.length - MOST_SHOWN} more`);
  return { message: withoutInvalidInput(heading) + lines.join('; '), data };
}

/** What a message says before its issues, or undefined if it does not end in them. */
function headingOf(message: string, issues: Issue[]): string | undefined {
  // Other runtimes put no issues in the message.
  if (`${message}: ` === INVALID_INPUT) return INVALID_INPUT;
  const lines = issues.map(issueLine);
  const start = message.indexOf(`: ${lines[0]}`) + 2;
  const endsInIssues = start >= 2 && lines.join('; ').startsWith(message.slice(start));
  return endsInIssues ? message.slice(0, start) : undefined;
}

/** Drops the words "Invalid input", which the name of the error code says already. */
const withoutInvalidInput = (text: string): string =>
  text.startsWith(INVALID_INPUT) ? text.slice(INVALID_INPUT.length) : text;
