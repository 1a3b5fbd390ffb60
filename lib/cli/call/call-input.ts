import { DEFAULT_LIMITS, overLimit } from '../../protocol/limits.js';
import { messageOf } from '../../protocol/message-of.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { readJson } from '../../schema/values/numerals.js';
import { inputOfFields } from './field-arguments.js';

export const FROM_STDIN = '-';

const ADVICE = {
  fields: `Give fields, or one JSON text, or "-". Quote a value with spaces: text='Buy milk'`,
  json: `Quote it for your shell, as in '{"text":"Buy milk"}', or give fields, as in text=milk`,
  stdin: 'Stdin must hold one JSON value, such as {}',
};

const isField = (argument: string): boolean => /^\s*[^\s{["'=][^=]*=/.test(argument);

function parseJson(json: string, advice: string): unknown {
  try {
    return readJson(json.trim());
  } catch (cause) {
    if (cause instanceof RangeError) throw cause;
    throw new Error(`The input is not JSON (${messageOf(cause)}). ${advice}`, { cause });
  }
}

async function readStdin(): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    if ((bytes += chunk.length) > DEFAULT_LIMITS.frameBytes)
      throw overLimit(DEFAULT_LIMITS, 'frameBytes', 'The input on stdin is too large');
  }
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
  } catch (cause) {
    throw new Error('The input on stdin is not UTF-8. Save it as UTF-8.', { cause });
  }
}

/**
 * Reads the arguments of `call`: JSON, `-` or fields. Only fields need the action's schema, so the
 * rest is read, or refused, before the app is claimed.
 */
export async function readArguments(args: string[]): Promise<(schema: JsonSchema) => unknown> {
  if (args.length > 0 && args.every(isField)) return (schema) => inputOfFields(args, schema);
  if (args.length > 1) {
    const stray = args.find((argument) => !isField(argument));
    throw new Error(`"${stray}" is not key=value. ${ADVICE.fields}`);
  }
  const [json = ''] = args;
  const input =
    json === FROM_STDIN
      ? parseJson(await readStdin(), ADVICE.stdin)
      : parseJson(json.trim() || '{}', ADVICE.json);
  return () => input;
}
