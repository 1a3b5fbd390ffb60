import { isRecord } from '../../protocol/json-values.js';
import { errColors, printable } from '../terminal.js';

/** A frame as `--frames` shows it. */
export function frameLine(frame: unknown, isInbound: boolean, ms: number): string {
  const { id, method, params, result, error } = isRecord(frame)
    ? frame
    : ({ method: 'unreadable' } as Record<string, unknown>);
  const name = typeof method === 'string' ? method : error ? 'error' : 'result';
  const label = printable(id === undefined ? name : `${name} #${JSON.stringify(id)}`);
  // A welcome holds the session's resume token, and a hello every schema.
  const hidden = name.startsWith('tesseron/')
    ? ['resumeToken', 'actions', 'resources']
    : ['resumeToken'];
  const body = JSON.stringify(params ?? error ?? result ?? null, (key, value: unknown) =>
    hidden.includes(key) ? '…' : value,
  );
  const time = errColors.dim(`${ms.toFixed(1).padStart(8)} ms`);
  const arrow = isInbound ? errColors.green('←') : errColors.cyan('→');
  return `${time} ${arrow} ${label} ${errColors.dim(printable(body))}`;
}
