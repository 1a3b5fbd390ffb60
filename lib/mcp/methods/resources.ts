import {
  catchError,
  map,
  of,
  pipe,
  takeUntil,
  throwIfEmpty,
  type MonoTypeOperatorFunction,
  type Observable,
} from 'rxjs';
import { uriOf } from '../../core/resources/resource-uris.js';
import { isBytes } from '../../core/resources/resource-values.js';
import { ErrorCode, isAnswer, transportClosed } from '../../protocol/errors.js';
import type { ResourceDescriptor } from '../../protocol/host-shapes.js';
import { toMcpPresentation } from '../../tools/listing/tool.js';
import { EXACT } from '../../tools/mcp-shapes.js';
import { TEXT_TYPE, toResourceBody } from '../../tools/results/attachment.js';
import { parseDataUrl } from '../../tools/results/data-url.js';
import { jsonBytes, MAX_RESULT_BYTES, tooLarge } from '../../tools/results/message-size.js';
import { wellFormed, wellFormedCopy } from '../../tools/well-formed.js';
import { toBase64, toDataUrl, utf8BytesOf } from '../../util/bytes.js';
import { ended$, type Ending } from '../../util/operators/once-subject.js';
import { ResourceNotFound } from '../errors.js';
import { textParam } from '../messages.js';
import type { McpMethod, Requester } from '../requester.js';
import { isCutResultUri } from '../state/cut-results.js';
import { findResource, type FoundResource } from '../state/listener.js';
import { resultStep } from '../steps.js';
import { listPage } from './lists.js';

const JSON_TYPE = 'application/json';
const BINARY_TYPE = 'application/octet-stream';

type Contents = { mimeType: string } & ({ text: string } | { blob: string });

const describe = (resource: ResourceDescriptor): object => ({
  name: wellFormed(resource.name),
  description: wellFormed(resource.description),
  mimeType: resource.mimeType ?? JSON_TYPE,
  ...toMcpPresentation(resource),
});

/** If two resources have the same URI, the newer serves, so only the newer is listed. */
function entriesOf(
  { apps }: Requester,
  kind: 'resources' | 'templates',
  field: string,
): Record<string, string>[] {
  const byUri = new Map<string, Record<string, string>>();
  for (const app of apps.current.values())
    for (const resource of app[kind].current.values())
      byUri.set(uriOf(app, resource), { [field]: uriOf(app, resource), ...describe(resource) });
  return [...byUri.values()];
}

export const listResources: McpMethod = (params, requester) =>
  of(
    listPage(
      entriesOf(requester, 'resources', 'uri'),
      params,
      { name: 'resources', keyOf: ({ uri }) => uri! },
      requester.server.settings.warn,
    ),
  );

export const listTemplates: McpMethod = (params, requester) =>
  of(
    listPage(
      entriesOf(requester, 'templates', 'uriTemplate'),
      params,
      { name: 'resourceTemplates', keyOf: ({ uriTemplate }) => uriTemplate! },
      requester.server.settings.warn,
    ),
  );

/**
 * Bytes are a blob, and a data URL is the content that it names. Any other string under a declared
 * type is that type's text, and the rest is JSON.
 */
function toContents(value: unknown, declared: string | undefined): Contents {
  if (isBytes(value)) return { mimeType: declared ?? BINARY_TYPE, blob: toBase64(value) };
  if (typeof value !== 'string')
    return { mimeType: declared ?? JSON_TYPE, text: JSON.stringify(wellFormedCopy(value ?? null)) };
  // This is how bytes cross Tesseron's wire.
  const head = `data:${declared ?? BINARY_TYPE};base64,`;
  if (value.startsWith(head))
    return { mimeType: declared ?? BINARY_TYPE, blob: value.slice(head.length) };
  const { mimeType, bytes } = (!TEXT_TYPE.test(declared ?? '') && parseDataUrl(value)) || {};
  if (mimeType && bytes) return { mimeType, ...toResourceBody(mimeType, bytes) };
  return declared
    ? { mimeType: declared, text: wellFormed(value) }
    : { mimeType: JSON_TYPE, text: JSON.stringify(wellFormed(value)) };
}

function readFound$(
  { app, resource, params }: FoundResource,
  uri: string,
  { isExact }: Requester,
): Observable<object> {
  const { name, mimeType, meta } = resource;
  return app.read$(name, params).pipe(
    map((value) => {
      const result = isExact
        ? {
            contents: [],
            _meta: {
              [EXACT.output]: wellFormedCopy(isBytes(value) ? toDataUrl(value, mimeType) : value),
            },
          }
        : { contents: [{ uri, ...toContents(value, mimeType), ...toMcpPresentation({ meta }) }] };
      const [body] = result.contents;
      const bytes = body
        ? utf8BytesOf('text' in body ? body.text : body.blob).length
        : jsonBytes(result);
      if (bytes > MAX_RESULT_BYTES) throw tooLarge('The value', bytes);
      return result;
    }),
    catchError((error: unknown) => {
      throw isAnswer(error) && error.code === ErrorCode.ActionNotFound
        ? new ResourceNotFound(uri, error)
        : error;
    }),
  );
}

export const readResource: McpMethod = (params, requester) => {
  const { server, owner, apps, closed$ } = requester;
  const uri = textParam(params, 'uri');
  if (isCutResultUri(uri))
    return server.cutResults.whole$(owner, uri).pipe(
      map((text) => {
        if (text === undefined) throw new ResourceNotFound(uri);
        return resultStep({ contents: [{ uri, mimeType: 'text/plain', text }] });
      }),
    );
  const found = findResource(apps, uri);
  if (!found) throw new ResourceNotFound(uri);
  return server
    .invocation$(owner, () => readFound$(found, uri, requester))
    .pipe(untilClosed(closed$), map(resultStep));
};

/** For the one value of a read or a completion, which has no `cancellation$` to end it. */
export const untilClosed = <T>(closed$: Ending): MonoTypeOperatorFunction<T> =>
  pipe(takeUntil<T>(ended$(closed$)), throwIfEmpty(transportClosed));
