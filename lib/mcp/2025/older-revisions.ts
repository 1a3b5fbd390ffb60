import type { ContentPart } from '../../core/app/tool-result.js';
import { listOf, recordOf } from '../../protocol/json-values.js';
import type { CallToolResult } from '../../tools/mcp-shapes.js';
import { textPart } from '../../tools/results/content.js';
import type { InputRequest } from '../steps.js';

type Entry = Record<string, unknown>;

/** The revision in which each field of a tool, a resource, a prompt, a result or a server came. */
const FIELDS_SINCE: Record<string, string> = {
  icons: '2025-11-25',
  title: '2025-06-18',
  outputSchema: '2025-06-18',
  structuredContent: '2025-06-18',
  _meta: '2025-06-18',
  annotations: '2025-03-26',
  completions: '2025-03-26',
};

const LIST_OF: Record<string, string> = {
  'tools/list': 'tools',
  'prompts/list': 'prompts',
  'resources/list': 'resources',
  'resources/templates/list': 'resourceTemplates',
  'resources/read': 'contents',
};

const knownFields = (entry: unknown, revision: string): Entry =>
  Object.fromEntries(
    Object.entries(recordOf(entry)).filter(([name]) => revision >= (FIELDS_SINCE[name] ?? '')),
  );

function partFor(revision: string, part: ContentPart): ContentPart {
  if (part.type === 'resource_link' && revision < '2025-06-18')
    return textPart(`${part.name}: ${part.uri}`);
  if (part.type === 'audio' && revision < '2025-03-26')
    return {
      type: 'resource',
      resource: { uri: 'attachment://audio', mimeType: part.mimeType, blob: part.data },
    };
  return part;
}

/** A method's result without what came after the client's revision. */
export function forRevision(method: string, result: object, revision: string): object {
  if (revision >= '2025-11-25') return result;
  const fields = result as Entry;
  const known = (entry: unknown): Entry => knownFields(entry, revision);
  const list = LIST_OF[method];
  if (list) return { ...fields, [list]: listOf(fields[list]).map(known) };
  switch (method) {
    case 'initialize':
      return {
        ...fields,
        serverInfo: known(fields.serverInfo),
        capabilities: known(fields.capabilities),
      };
    case 'tools/call': {
      const { content, _meta } = result as CallToolResult;
      return {
        ...known(result),
        ...(_meta && { _meta }),
        content: content.map((part) => partFor(revision, part)),
      };
    }
    case 'prompts/get': {
      const messages = fields.messages as { content: ContentPart }[];
      return {
        ...fields,
        messages: messages.map((message) => ({
          ...message,
          content: partFor(revision, message.content),
        })),
      };
    }
    default:
      return result;
  }
}

/** A question's params as that revision has them. */
export function questionFor(revision: string, { method, params = {} }: InputRequest): object {
  if (method !== 'elicitation/create') return params;
  const { mode, ...rest } = params;
  if (revision < '2025-11-25') return rest;
  return mode === 'url' ? { ...params, elicitationId: crypto.randomUUID() } : params;
}
