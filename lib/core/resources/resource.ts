import type { StandardSchemaV1 } from '@standard-schema/spec';
import { isObservable, type Observable } from 'rxjs';
import { ensure } from '../../protocol/errors.js';
import type { ResourceDescriptor } from '../../protocol/host-shapes.js';
import { withoutUndefined } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import type { UriParams } from '../app/app-handle.js';
import type { Completions } from '../app/completion.js';
import { defined, ensureOptionalFunctions, readOutput, readPart } from '../app/definition.js';
import { presentationOf, readPresentation, type Described } from '../app/presentation.js';
import { ensureRestriction, type Principal, type Restricted } from '../app/principal.js';
import type { HandlerResult } from '../running/result.js';
import { isUriTemplate, uriMatcher } from './uri-template.js';

/** Who reads a resource, and what its template's variables stand for. */
export interface ResourceReader {
  readonly principal: Principal | undefined;
  readonly params: UriParams;
}

/** What `resource()` takes. It needs a way to read, a source, or both. */
export interface ResourceOptions<T> extends Restricted, Described {
  /** Any text, such as `todos` or `todos://all`. */
  readonly name: string;
  readonly description?: string;
  /** May be a template, such as `orders://{id}`. Default: `tesseron://APP_ID/NAME`. */
  readonly uri?: string;
  /** The type of a text or a `Uint8Array` value. Default: JSON. */
  readonly mimeType?: string;
  /** Published as JSON Schema. The fields that it forbids are never sent. */
  readonly output?: StandardSchemaV1;
  /** Makes the resource subscribable. Its first value serves a read, unless `read` is given. */
  readonly source?: Observable<T>;
  /** `source`, for one reader. */
  readonly sourceFor?: (reader: ResourceReader) => Observable<T> | PromiseLike<Observable<T>>;
  /** Serves a read. Of an Observable, the first value counts. */
  readonly read?: () => HandlerResult<T>;
  /** `read`, for one reader. */
  readonly readFor?: (reader: ResourceReader) => HandlerResult<T>;
  /** Suggests values for a template's variables. */
  readonly complete?: Completions;
}

/** A resource, as a plain value. Register it with an app. */
export interface Resource<T = unknown> extends ResourceOptions<T> {
  readonly kind: 'resource';
  readonly outputSchema?: JsonSchema;
}

/**
 * Defines state that an agent can read, and watch if it has a source.
 *
 * ```ts
 * resource({ name: 'todos', source: todos$ });
 * resource({ name: 'order', uri: 'orders://{id}', readFor: ({ params }) => find(params.id) });
 * ```
 */
export function resource<T>(options: ResourceOptions<T>): Resource<T> {
  const { name, uri, output, source, sourceFor, read, readFor, complete } = options;
  const label = `Resource ${JSON.stringify(name)}`;
  ensure(typeof name === 'string' && name, label, 'name must be a non-empty string');
  ensureOptionalFunctions(label, { ...complete, readFor, sourceFor });
  ensureRestriction(label, options);
  ensure(
    source === undefined
      ? typeof read === 'function' || readFor || sourceFor
      : isObservable(source),
    label,
    'source must be an Observable, or read a function',
  );
  ensure(!(read && readFor), label, 'give read or readFor, not both');
  ensure(!(source && sourceFor), label, 'give source or sourceFor, not both');
  const isUri = uri === undefined || /^[a-z][a-z\d+.-]*:\S+$/i.test(uri);
  ensure(isUri, label, 'uri must have a scheme and no spaces, such as orders://open');
  if (isTemplate(options)) {
    ensure(readFor ?? sourceFor, label, 'a template needs readFor or sourceFor');
    readPart(label, 'uri', () => uriMatcher(uri!));
  }
  return defined({
    ...options,
    ...readPresentation(label, options),
    kind: 'resource',
    outputSchema: readOutput(label, output),
  });
}

export const isTemplate = ({ uri }: { readonly uri?: string }): boolean => isUriTemplate(uri);

export function describeResource(resource: Resource): ResourceDescriptor {
  const { name, description, source, sourceFor, outputSchema, uri, mimeType } = resource;
  const subscribable = (source ?? sourceFor) !== undefined;
  return withoutUndefined({
    name,
    description: description ?? '',
    subscribable,
    outputSchema,
    uri,
    mimeType,
    ...presentationOf(resource),
  });
}
