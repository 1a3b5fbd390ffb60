import type { AppHandle, UriParams } from '../../core/app/app-handle.js';
import { locate, uriOf } from '../../core/resources/resource-uris.js';
import type { ResourceDescriptor } from '../../protocol/host-shapes.js';
import { h, type View } from '../dom.js';
import { formView } from '../forms/form-view.js';
import { offersView } from './offers-view.js';

type Read = (name: string, params: UriParams | undefined) => void;

/** The resources and templates, each with a form that reads it. */
export function resourcesView(handle: AppHandle, read: Read): View {
  const isTemplate = ({ name }: ResourceDescriptor): boolean => !!handle.templates.get(name);

  function readUri(uri: string): void {
    const found = locate(handle, uri.trim());
    if (!found) throw new Error('No resource has this URI.');
    read(found.resource.name, found.params);
  }

  return offersView({
    label: 'Resources',
    listings: [handle.resources, handle.templates],
    tagsOf: (resource) => [
      isTemplate(resource) && 'template',
      resource.subscribable && 'live',
      resource.mimeType,
    ],
    bodyOf(resource) {
      const uri = uriOf(handle, resource);
      if (!isTemplate(resource))
        return [h('pre', {}, uri), formView({}, 'Read', () => readUri(uri))];
      const field = { type: 'string', title: 'URI', description: `Fill in ${uri}`, default: uri };
      const schema = { properties: { uri: field }, required: ['uri'] };
      return [formView(schema, 'Read', (entered) => readUri((entered as { uri: string }).uri))];
    },
  });
}
