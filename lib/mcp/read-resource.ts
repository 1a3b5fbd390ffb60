import { types } from 'node:util';
import { ResourceNotFoundError, type ReadResourceResult } from '@modelcontextprotocol/server';
import { map } from 'rxjs';
import { MAX_RESULT_BYTES, tooLarge } from '../tools/results/message-size.js';
import { wellFormed, wellFormedCopy } from '../tools/well-formed.js';
import { findResource, JSON_TYPE } from './resource-list.js';
import { requestedValue, type ServedRequest } from './served-request.js';

const BINARY_TYPE = 'application/octet-stream';

type Contents = { mimeType: string } & ({ text: string } | { blob: string });

/** Bytes are a blob, a string under a declared type is that type's text, and the rest is JSON. */
function toContents(value: unknown, declared: string | undefined): Contents {
  const binaryType = declared ?? BINARY_TYPE;
  if (types.isUint8Array(value))
    return { mimeType: binaryType, blob: Buffer.from(value).toString('base64') };
  // This is how bytes cross Tesseron's wire.
  const head = `data:${binaryType};base64,`;
  if (typeof value === 'string' && value.startsWith(head))
    return { mimeType: binaryType, blob: value.slice(head.length) };
  if (typeof value === 'string' && declared !== undefined)
    return { mimeType: declared, text: wellFormed(value) };
  return { mimeType: declared ?? JSON_TYPE, text: JSON.stringify(wellFormedCopy(value ?? null)) };
}

function assertFits(contents: Contents): Contents {
  const bytes = Buffer.byteLength('text' in contents ? contents.text : contents.blob);
  if (bytes > MAX_RESULT_BYTES) throw tooLarge('The value', bytes);
  return contents;
}

export async function readResource(
  served: ServedRequest,
  uri: string,
): Promise<ReadResourceResult> {
  const { service, visitor } = served;
  const whole = service.cutResults?.whole(visitor.owner, uri);
  if (whole !== undefined) return { contents: [{ uri, mimeType: 'text/plain', text: whole }] };
  const found = findResource(visitor.apps, uri);
  if (!found) throw new ResourceNotFoundError(uri);
  const { app, resource, params } = found;
  const contents = await requestedValue(served, () =>
    app
      .read$(resource.name, params)
      .pipe(map((value) => assertFits(toContents(value, resource.mimeType)))),
  );
  return { contents: [{ uri, ...contents }] };
}
