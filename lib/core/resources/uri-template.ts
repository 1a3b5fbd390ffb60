import { parseUrl } from '../../util/local-access.js';

const EXPRESSION = /\{([^{}]*)\}/;
export const LONGEST_URI = 8192;
/** Finds `..` between slashes or backslashes, also if it is percent-encoded once more. */
const PARENT_SEGMENT = /(^|[/\\]|%2f|%5c)(\.|%2e){2}($|[/\\]|%2f|%5c)/i;

export type UriMatcher = (uri: string) => Record<string, string> | undefined;

/** A variable of a template, and the text that follows it. */
interface Variable {
  readonly name: string;
  /** A `{+path}` may hold any character. */
  readonly isPath: boolean;
  readonly following: string;
}

export const isUriTemplate = (uri: string | undefined): boolean => /[{}]/.test(uri ?? '');

/** RFC 3986's normal form of the scheme and of each escape, with all that is not ASCII encoded. */
export const withNormalEscapes = (uri: string): string =>
  uri
    .replace(/^[a-z][a-z\d+.-]*:\/\//i, (scheme) => scheme.toLowerCase())
    .replace(/[^!-~\p{Surrogate}]+/gu, encodeURIComponent)
    .replace(/%[\da-f]{2}/gi, (escape) => {
      const character = String.fromCharCode(parseInt(escape.slice(1), 16));
      return /[\w.~-]/.test(character) ? character : escape.toUpperCase();
    });

/** The scheme and the host, if no variable is part of them. */
const ORIGIN = /^[a-z][a-z\d+.-]*:\/\/[^/\\?#{]+\//i;

/** A client's URL parser writes a host in lower case and in ASCII, and drops a default port. */
const withNormalOrigin = (uri: string): string =>
  uri.replace(ORIGIN, (origin) => parseUrl(origin)?.href ?? origin);

function parseTemplate(path: string): { start: string; variables: Variable[] } {
  const [start = '', ...parts] = path.split(EXPRESSION);
  const variables: Variable[] = [];
  const unsupported = new Error('a template may hold {name}, {+path} and a final {?a,b}');
  if (isUriTemplate(start)) throw unsupported;

  while (parts.length > 0) {
    const [expression, following] = parts.splice(0, 2) as [string, string];
    const [, plus, name] = /^(\+?)(\w+)$/.exec(expression) ?? [];
    if (!name || isUriTemplate(following)) throw unsupported;
    if (parts.length > 0 && (plus || !following))
      throw new Error(`it is not clear where {${expression}} ends`);
    variables.push({ name, isPath: !!plus, following: withNormalEscapes(following) });
  }
  return { start: withNormalEscapes(start), variables };
}

/**
 * Shares a text out among the variables, giving each in turn as little as it can. It first finds,
 * from the end, where each variable may start, so no URI can make it slow as backtracking would.
 */
function valuesIn(text: string, variables: readonly Variable[]): string[] | undefined {
  let mayStart: boolean[] = [];
  mayStart[text.length] = true;
  const mayEnd: boolean[][] = [];

  for (const { isPath, following } of [...variables].reverse()) {
    const [starts, ends]: [boolean[], boolean[]] = [[], []];
    for (let at = text.length; at > 0; at--) {
      ends[at] = !!mayStart[at + following.length] && text.startsWith(following, at);
      starts[at - 1] = (isPath || !'/?#'.includes(text[at - 1]!)) && (ends[at]! || !!starts[at]);
    }
    mayEnd.unshift(ends);
    mayStart = starts;
  }
  if (!mayStart[0]) return undefined;

  let start = 0;
  return variables.map(({ following }, index) => {
    const value = text.slice(start, mayEnd[index]!.indexOf(true, start + 1));
    start += value.length + following.length;
    return value;
  });
}

/**
 * Reads a template of RFC 6570's `{name}`, `{+path}` and a final `{?a,b}`, or throws. Its matcher
 * gives the decoded variables. A query's variables may be left out, and come in any order.
 */
export function uriMatcher(template: string): UriMatcher {
  const [, path = template, query] = /^(.*)\{\?(\w+(?:,\w+)*)\}$/s.exec(template) ?? [];
  const { start, variables } = parseTemplate(withNormalOrigin(path));
  const hasFixedOrigin = ORIGIN.test(path);

  return (given) => {
    if (given.length > LONGEST_URI) return undefined;
    const uri = withNormalEscapes(hasFixedOrigin ? withNormalOrigin(given) : given);
    const [, address = uri, asked] = (query && /^(.*)\?([^?#]*)$/s.exec(uri)) || [];
    const values = address.startsWith(start) && valuesIn(address.slice(start.length), variables);
    if (!values) return undefined;
    try {
      const params = [
        ...variables.map(({ name }, index) => [name, decodeURIComponent(values[index]!)] as const),
        ...[...new URLSearchParams(asked)].filter(([name]) => query?.split(',').includes(name)),
      ];
      // A reader that joins a variable to a folder must not be led out of that folder.
      const texts = [uri.split('?')[0]!, ...params.map(([, value]) => value)];
      // A URL parser skips tabs and line ends, also between two dots.
      if (texts.some((text) => PARENT_SEGMENT.test(text.replace(/[\t\n\r]/g, ''))))
        return undefined;
      return Object.fromEntries(params);
    } catch {
      return undefined;
    }
  };
}
