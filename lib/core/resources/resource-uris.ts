import type { ResourceDescriptor } from '../../protocol/host-shapes.js';
import { parseUrl } from '../../util/local-access.js';
import { memoize } from '../../util/memoize.js';
import type { AppHandle, UriParams } from '../app/app-handle.js';
import { LONGEST_URI, uriMatcher, withNormalEscapes } from './uri-template.js';

/**
 * A resource's default URI. What a URI cannot carry even percent-encoded, a lone surrogate or a
 * whole path of dots, gets an escape that no other name yields.
 */
export function resourceUri(appId: string, name: string): string {
  const encoded = name.replace(/[^\w.~-]/gu, (character) =>
    /\p{Surrogate}/u.test(character)
      ? `$${character.charCodeAt(0).toString(16)}`
      : encodeURIComponent(character),
  );
  return `tesseron://${appId}/${/^\.{1,2}$/.test(name) ? '$' : ''}${encoded}`;
}

export const uriOf = ({ info }: Pick<AppHandle, 'info'>, resource: ResourceDescriptor): string =>
  resource.uri ?? resourceUri(info.id, resource.name);

/** The name that `resourceUri` gives this path. */
function nameIn(path: string): string | undefined {
  try {
    return path
      .replace(/^\$(?=\.{1,2}$)/, '')
      .replace(/\$(d[89a-f][\da-f]{2})/g, (_, hex: string) =>
        String.fromCharCode(parseInt(hex, 16)),
      )
      .replace(/(%[\da-f]{2})+/gi, decodeURIComponent);
  } catch {
    return undefined;
  }
}

/** A text that is equal for a URI and for what a client's URL parser makes of that URI. */
const comparable = (uri: string): string => withNormalEscapes(parseUrl(uri)?.href ?? uri);

/** The names of the resources that claim each URI. */
const namesByUri = memoize((resources: ReadonlyMap<string, ResourceDescriptor>) => {
  const names = new Map<string, string[]>();
  for (const { name, uri } of resources.values()) {
    if (uri === undefined) continue;
    const key = comparable(uri);
    names.set(key, [name, ...(names.get(key) ?? [])]);
  }
  return names;
});

/** The template with the most text of its own comes first, and `{name}` before `{+path}`. */
const narrowestFirst = memoize((templates: ReadonlyMap<string, ResourceDescriptor>) =>
  [...templates.values()]
    .map(({ name, uri = '' }) => ({
      name,
      match: uriMatcher(uri),
      ownText: uri.replace(/\{.*?\}/g, '').length,
      paths: uri.split('{+').length,
    }))
    .sort((left, right) => right.ownText - left.ownText || left.paths - right.paths),
);

/** Finds what a URI names: a resource, also with its name left unencoded, or else a template. */
export function locate(
  { info, resources, templates }: AppHandle,
  uri: string,
): { resource: ResourceDescriptor; params: UriParams } | undefined {
  if (uri.length > LONGEST_URI) return undefined;
  const prefix = `tesseron://${info.id}/`;
  const path = uri.startsWith(prefix) ? uri.slice(prefix.length) : undefined;
  const named = path && (resources.get(nameIn(path) ?? path) ?? resources.get(path));
  if (named) return { resource: named, params: {} };

  for (const name of namesByUri(resources.all).get(comparable(uri)) ?? []) {
    const resource = resources.get(name);
    if (resource) return { resource, params: {} };
  }
  for (const { name, match } of narrowestFirst(templates.all)) {
    const params = match(uri);
    const resource = params && templates.get(name);
    if (resource) return { resource, params };
  }
  return undefined;
}
