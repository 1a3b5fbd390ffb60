const EXPRESSION = /\{([^{}]*)\}/;
const LONGEST_URI = 8192;

/** Between slashes of either kind, also if it is percent-encoded once more. */
const PARENT_SEGMENT = /(^|[/\\]|%2f|%5c)(\.|%2e){2}($|[/\\]|%2f|%5c)/i;

export type UriMatcher = (uri: string) => Record<string, string> | undefined;

export const isUriTemplate = (uri: string | undefined): boolean => /[{}]/.test(uri ?? '');

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|-]/g, '\\$&');

/**
 * Reads a template of RFC 6570's `{name}`, `{+path}` and a final `{?a,b}`, or throws. Its matcher
 * gives the decoded variables. A query's variables may be left out, and come in any order.
 */
export function uriMatcher(template: string): UriMatcher {
  const [, path = template, query] = /^(.*)\{\?(\w+(?:,\w+)*)\}$/s.exec(template) ?? [];
  const parts = path.split(EXPRESSION);
  const names: string[] = [];
  const pattern = parts.map((part, index) => {
    if (index % 2 === 0 && !isUriTemplate(part)) return escaped(part);
    const [, isPath, name] = (index % 2 === 1 && /^(\+?)(\w+)$/.exec(part)) || [];
    if (!name) throw new Error('a template may hold {name}, {+path} and a final {?a,b}');
    names.push(name);
    if (index === parts.length - 2) return `([^?#${isPath ? '' : '/'}]+)`;
    const delimiter = parts[index + 1]?.[0];
    if (isPath || !delimiter) throw new Error(`it is not clear where {${part}} ends`);
    // Stopping at the delimiter leaves one reading, so a long URI cannot make the match slow.
    return `([^?#/${escaped(delimiter)}]+)`;
  });
  const whole = new RegExp(`^${pattern.join('')}${query ? '(?:\\?([^#]*))?' : ''}$`);

  return (uri) => {
    const [match, ...values] = (uri.length <= LONGEST_URI && whole.exec(uri)) || [];
    if (!match) return undefined;
    const asked = [...new URLSearchParams(values[names.length])];
    try {
      const variables = [
        ...names.map((name, index) => [name, decodeURIComponent(values[index]!)] as const),
        ...asked.filter(([name]) => query?.split(',').includes(name)),
      ];
      // A reader that joins a variable to a folder must not be led out of that folder.
      const texts = [uri.split('?')[0]!, ...variables.map(([, value]) => value)];
      if (texts.some((text) => PARENT_SEGMENT.test(text))) return undefined;
      return Object.fromEntries(variables);
    } catch {
      return undefined;
    }
  };
}
