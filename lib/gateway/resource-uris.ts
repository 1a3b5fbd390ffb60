import type { RemoteApp } from '../agent/remote-app.js';
import type { ResourceDescriptor } from '../protocol/host-shapes.js';

/** Percent-encodes a name. What a URI cannot carry, a lone surrogate or a whole path of dots, gets an escape that no other name yields. */
export function resourceUri(appId: string, name: string): string {
  const encoded = name.replace(/[^\w.~-]/gu, (character) =>
    /\p{Surrogate}/u.test(character)
      ? `$${character.charCodeAt(0).toString(16)}`
      : encodeURIComponent(character),
  );
  return `tesseron://${appId}/${/^\.{1,2}$/.test(name) ? '$' : ''}${encoded}`;
}

/** Finds a resource by its listed URI, or by one with the name left as it is. */
export function findResource(
  apps: ReadonlyMap<string, RemoteApp>,
  uri: string,
): { app: RemoteApp; resource: ResourceDescriptor } | undefined {
  const [, appId = '', rest = ''] = /^tesseron:\/\/([^/]*)\/(.*)$/s.exec(uri) ?? [];
  const app = apps.get(appId);
  const resources = app?.resources$.value;
  const resource =
    [...(resources?.values() ?? [])].find(({ name }) => resourceUri(appId, name) === uri) ??
    resources?.get(rest);
  return app && resource && { app, resource };
}
