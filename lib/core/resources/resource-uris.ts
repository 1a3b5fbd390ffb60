import type { ResourceDescriptor } from '../../protocol/host-shapes.js';
import { memoize } from '../../util/memoize.js';
import type { AppHandle, UriParams } from '../app/app-handle.js';
import { uriMatcher } from './uri-template.js';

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

const byOwnUri = memoize(
  (resources: ReadonlyMap<string, ResourceDescriptor>) =>
    new Map([...resources.values()].map((resource) => [resource.uri, resource])),
);

const matcherOf = memoize(({ uri = '' }: ResourceDescriptor) => uriMatcher(uri));

/** Finds what a URI names: a resource, also with its name left unencoded, or else a template. */
export function locate(
  { info, resources, templates }: AppHandle,
  uri: string,
): { resource: ResourceDescriptor; params: UriParams } | undefined {
  const prefix = `tesseron://${info.id}/`;
  const path = uri.startsWith(prefix) ? uri.slice(prefix.length) : undefined;
  const named = path && (resources.get(nameIn(path) ?? path) ?? resources.get(path));
  const resource = named || byOwnUri(resources.current).get(uri);
  if (resource) return { resource, params: {} };
  for (const template of templates.current.values()) {
    const params = matcherOf(template)(uri);
    if (params) return { resource: template, params };
  }
  return undefined;
}
