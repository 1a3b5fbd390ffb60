import type { StandardSchemaV1 } from '@standard-schema/spec';
import { ErrorCode, TesseronError } from '../protocol/errors.js';
import { isRecord } from '../protocol/json-values.js';

export interface Issue {
  message: string;
  path: (string | number)[];
}

export type Path = Issue['path'];

export const INVALID_INPUT = 'Invalid input: ';

export const isIssue = (value: unknown): value is Issue =>
  isRecord(value) && typeof value.message === 'string' && Array.isArray(value.path);

/** A refusal in the form that a validator's has. */
export const invalidFields = (issues: Issue[]): TesseronError =>
  new TesseronError(ErrorCode.InputValidation, INVALID_INPUT + summarize(issues), issues);

export const invalidInput = (path: Path, message: string): TesseronError =>
  invalidFields([{ message, path }]);

/** A check stops at about this many, so that a huge input cannot cost more than its size. */
export const MOST_ISSUES = 100;
const SUMMARIZED_ISSUES = 3;
const MESSAGE_CHARS = 10_000;

/** Unions nest, and each level repeats what is below it. */
const MEMBER_CHARS = 300;
/** The members of a recursive union share their issues, so each further level would multiply the work. */
const DESCRIBED_LEVELS = 3;

/** What libraries add to an issue. */
interface DetailedIssue extends StandardSchemaV1.Issue {
  /** For each member of a union: in zod 4, in zod 3, and in Valibot. */
  errors?: DetailedIssue[][];
  unionErrors?: { issues: DetailedIssue[] }[];
  issues?: DetailedIssue[];
  type?: string;
  /** What zod wanted: a type, one of some values, or one of some discriminators. */
  expected?: unknown;
  values?: unknown[];
  options?: unknown[];
}

/** All that zod says of a union, and of anything if it has no locale. */
const VAGUE = 'Invalid input';

/** An issue as JSON can carry it. */
export const toIssue = (issue: DetailedIssue, level = 0): Issue => ({
  message: (describeMembers(issue, level) ?? String(issue.message)).slice(0, MESSAGE_CHARS),
  path: Array.from(issue.path ?? [], (segment) => {
    const key = typeof segment === 'object' ? segment.key : segment;
    return typeof key === 'number' ? key : String(key);
  }),
});

/** For the issue of a union, unless the app worded that itself. */
function describeMembers(issue: DetailedIssue, level: number): string | undefined {
  if (level === DESCRIBED_LEVELS) return undefined;
  const { message, path, errors, unionErrors, issues, options } = issue;
  if (
    issue.type === 'union' &&
    issues?.some((cause) => cause.path) &&
    /^Invalid type/.test(message)
  )
    return describeUnion(issues.map((cause) => [toIssue(cause, level + 1)]));
  if (message !== VAGUE) return undefined;
  const members = errors ?? unionErrors?.map((error) => error.issues);
  if (!members?.length) return options && expectedOneOf(options);
  const causes = members.map((member) =>
    member.slice(0, SUMMARIZED_ISSUES).map((cause) => toCause(cause, level + 1)),
  );
  return describeUnion(causes, unionErrors ? path?.length : 0);
}

function toCause(issue: DetailedIssue, level: number): Issue {
  const cause = toIssue(issue, level);
  if (cause.message !== VAGUE) return cause;
  if (typeof issue.expected === 'string')
    return { ...cause, message: `Expected ${issue.expected}` };
  return issue.values ? { ...cause, message: expectedOneOf(issue.values) } : cause;
}

const expectedOneOf = (values: unknown[]): string =>
  `Expected one of ${values.map(String).join(', ')}`;

/** The first few issues in one line. `depth` keys of each path go without saying. */
export const summarize = (issues: Issue[], depth = 0): string =>
  issues
    .slice(0, SUMMARIZED_ISSUES)
    .map(({ message, path }) =>
      path.length > depth ? `${path.slice(depth).join('.')}: ${message}` : message,
    )
    .join('; ');

/** Says what each member of a union wanted. */
export function describeUnion(members: Issue[][], depth = 0): string {
  const wanted = members.map((issues, index) => {
    const summary = summarize(issues, depth).replaceAll(`${VAGUE}: `, '');
    const cut = summary.length > MEMBER_CHARS ? `${summary.slice(0, MEMBER_CHARS)}…` : summary;
    return `(${index + 1}) ${cut}`;
  });
  return `Fits no member of the union: ${wanted.join(' ')}`;
}
