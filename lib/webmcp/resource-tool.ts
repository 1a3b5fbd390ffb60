import { map, race, type Observable } from 'rxjs';
import type { AppHandle } from '../core/app/app-handle.js';
import { isBytes } from '../core/resources/resource-values.js';
import { cancelledByAgent, transportClosed } from '../protocol/errors.js';
import { invalidInput } from '../schema/issues.js';
import { wellFormed } from '../tools/well-formed.js';
import { toDataUrl } from '../util/bytes.js';
import type { PageTool } from './registrations.js';
import { toolRunner } from './tool-runner.js';

/** WebMCP has no resources, so one tool reads them all, and its description lists them. */
export function resourceTool(
  toolName: string,
  handle: AppHandle,
  closed$: Observable<unknown>,
): PageTool {
  const { resources } = handle;
  const lines = [...resources.current.values()].map(({ name, description }) =>
    description ? `- ${name}: ${description}` : `- ${name}`,
  );
  const inputSchema = {
    type: 'object',
    properties: { name: { type: 'string', enum: [...resources.current.keys()] } },
    required: ['name'],
  };
  return {
    listing: {
      name: toolName,
      description: wellFormed(
        [`Read the current value of a resource of ${handle.info.name}:`, ...lines].join('\n'),
      ),
      inputSchema,
      annotations: { readOnlyHint: true },
    },
    run: toolRunner(inputSchema, ({ name }, cancel$) => {
      const resource = typeof name === 'string' ? resources.get(name) : undefined;
      if (!resource)
        throw invalidInput(['name'], `expected one of ${[...resources.current.keys()].join(', ')}`);
      return race(
        failOn$(closed$, transportClosed),
        failOn$(cancel$, cancelledByAgent),
        handle
          .read$(resource.name)
          .pipe(map((value) => (isBytes(value) ? toDataUrl(value, resource.mimeType) : value))),
      );
    }),
  };
}

const failOn$ = (event$: Observable<unknown>, toError: () => Error): Observable<never> =>
  event$.pipe(
    map(() => {
      throw toError();
    }),
  );
