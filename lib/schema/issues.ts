import type { StandardSchemaV1 } from '@standard-schema/spec';

export interface Issue {
  message: string;
  path: (string | number)[];
}

const SUMMARIZED_ISSUES = 3;

/** Unions nest, and each level repeats what is below it. */
const MEMBER_CHARS = 300;

/** An issue as JSON can carry it. */
export const toIssue = ({ message, path = [] }: StandardSchemaV1.Issue): Issue => ({
  message,
  path: Array.from(path, (segment) => {
    const key = typeof segment === 'object' ? segment.key : segment;
    return typeof key === 'number' ? key : String(key);
  }),
});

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
    const summary = summarize(issues, depth).replaceAll('Invalid input: ', '');
    const cut = summary.length > MEMBER_CHARS ? `${summary.slice(0, MEMBER_CHARS)}…` : summary;
    return `(${index + 1}) ${cut}`;
  });
  return `Fits no member of the union: ${wanted.join(' ')}`;
}
