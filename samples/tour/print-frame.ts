import type { JSONRPCMessage } from '@modelcontextprotocol/client';
import colors from 'picocolors';

const WIDTH = 92;

type Fields = Record<string, unknown>;

/** The part of a frame that a reader cares about, or nothing if it is housekeeping. */
function gist(frame: JSONRPCMessage): [label: string, detail: unknown] | undefined {
  if ('error' in frame) return ['error', frame.error.message];
  if ('result' in frame) {
    const { structuredContent, contents, content, action, tools } = frame.result as {
      contents?: Fields[];
      tools?: Fields[];
    } & Fields;
    if (action) return ['user (scripted)', { action, content }];
    if (frame.result.model) return ['model (scripted)', (content as Fields).text];
    const detail =
      structuredContent ??
      contents?.[0]?.text ??
      tools?.map(({ name }) => name).join(' ') ??
      content;
    return detail ? ['result', detail] : undefined;
  }
  const params = (frame.params ?? {}) as { messages?: { content: Fields }[] } & Fields;
  if (frame.method === 'ping') return undefined;
  if (frame.method === 'tools/call')
    return ['call', `${String(params.name)} ${JSON.stringify(params.arguments)}`];
  if (frame.method === 'notifications/progress')
    return ['progress', `${String(params.progress)}%  ${String(params.message)}`];
  return [
    frame.method.replace('notifications/', ''),
    params.message ?? params.messages?.[0]?.content.text ?? params.uri ?? '',
  ];
}

export function printFrame(frame: JSONRPCMessage, isInbound: boolean): void {
  const [label, detail] = gist(frame) ?? [];
  if (!label) return;
  const text = (typeof detail === 'string' ? detail : JSON.stringify(detail)).replace(
    /\s*\n\s*/g,
    ' ',
  );
  const arrow = isInbound ? colors.green('←') : colors.cyan('→');
  const fitted = text.length > WIDTH ? `${text.slice(0, WIDTH - 1)}…` : text;
  console.log(`  ${arrow} ${label.padEnd(23)} ${colors.dim(fitted)}`);
}
