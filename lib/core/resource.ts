import type { StandardSchemaV1 } from '@standard-schema/spec';
import { isObservable, type Observable } from 'rxjs';
import { ensure } from '../protocol/errors.js';
import { withoutUndefined } from '../protocol/json-values.js';
import type { ResourceDescriptor } from '../protocol/host-shapes.js';
import type { JsonSchema } from '../protocol/shapes.js';
import { toJsonSchema } from '../schema/json-schema.js';
import { checked } from './definition.js';
import type { HandlerResult } from '../host/result.js';

/** What `resource()` takes. It needs a `source`, a `read`, or both. */
export interface ResourceOptions<T> {
  /** Any text, such as `todos` or `todos://all`. */
  readonly name: string;
  readonly description?: string;
  /** Published as JSON Schema; never enforced. */
  readonly output?: StandardSchemaV1;
  /** Makes the resource subscribable. Its first value serves a read, unless `read` is given. */
  readonly source?: Observable<T>;
  /** Serves a read. Of an Observable, the first value counts. */
  readonly read?: () => HandlerResult<T>;
}

/** A resource, as a plain value. Register it with an app. */
export interface Resource<T = unknown> extends ResourceOptions<T> {
  readonly kind: 'resource';
  readonly outputSchema?: JsonSchema;
}

/** Defines state that an agent can read, and watch if it has a `source`. */
export function resource<T>(options: ResourceOptions<T>): Resource<T> {
  const { name, output, source, read } = options;
  const label = `Resource ${JSON.stringify(name)}`;
  ensure(typeof name === 'string' && name, label, 'name must be a non-empty string');
  ensure(
    source === undefined ? typeof read === 'function' : isObservable(source),
    label,
    'source must be an Observable, or read a function',
  );
  return {
    ...options,
    kind: 'resource',
    outputSchema: checked(label, 'output', () => output && toJsonSchema(output, 'output')),
  };
}

export const describeResource = ({
  name,
  description,
  source,
  outputSchema,
}: Resource): ResourceDescriptor =>
  withoutUndefined({
    name,
    description: description ?? '',
    subscribable: source !== undefined,
    outputSchema,
  });
