import type { Resource, ResourceTemplateType } from '@modelcontextprotocol/server';
import type { AppHandle, UriParams } from '../core/app/app-handle.js';
import { locate, uriOf } from '../core/resources/resource-uris.js';
import type { OnError } from '../protocol/errors.js';
import type { ResourceDescriptor } from '../protocol/host-shapes.js';
import { MIB } from '../protocol/limits.js';
import { jsonBytes } from '../tools/results/message-size.js';
import { wellFormed } from '../tools/well-formed.js';
import type { ServedApps } from './settings.js';

export const JSON_TYPE = 'application/json';

export interface FoundResource {
  readonly app: AppHandle;
  readonly resource: ResourceDescriptor;
  readonly params: UriParams;
}

/** A `tesseron://` URI belongs to the app that it names, whichever other app lays claim to it. */
export function findResource(apps: ServedApps, uri: string): FoundResource | undefined {
  const named = apps.current.get(/^tesseron:\/\/([^/]*)\//.exec(uri)?.[1] ?? '');
  for (const app of named ? [named] : apps.current.values()) {
    const found = locate(app, uri);
    if (found) return { app, ...found };
  }
  return undefined;
}

/** As many as fit the app's share of a list, so that one app cannot break the list of all. */
export function listedResources(app: AppHandle): (ResourceDescriptor & { uri: string })[] {
  let room = MIB;
  return [...app.resources.current.values()].flatMap((resource) => {
    const entry = { ...resource, uri: uriOf(app, resource) };
    const bytes = jsonBytes(entry);
    if (bytes > room) return [];
    room -= bytes;
    return [entry];
  });
}

const describe = ({ name, description, mimeType = JSON_TYPE }: ResourceDescriptor) => ({
  name: wellFormed(name),
  description: wellFormed(description),
  mimeType,
});

export function listResources(apps: ServedApps, warn: OnError): Resource[] {
  return [...apps.current.values()].flatMap((app) => {
    const listed = listedResources(app);
    const leftOut = app.resources.current.size - listed.length;
    if (leftOut > 0)
      warn(new Error(`${app.info.id}: Left out ${leftOut} resources, whose list would pass 1 MiB`));
    return listed.map((resource) => ({ uri: resource.uri, ...describe(resource) }));
  });
}

export const listTemplates = (apps: ServedApps): ResourceTemplateType[] =>
  [...apps.current.values()].flatMap((app) =>
    [...app.templates.current.values()].map((template) => ({
      uriTemplate: uriOf(app, template),
      ...describe(template),
    })),
  );
