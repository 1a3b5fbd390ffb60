import * as z from 'zod';
import type { BuiltInContext, BuiltInResult, BuiltInTool } from '../mcp/settings.js';
import { ErrorCode } from '../protocol/errors.js';
import { validValue } from '../schema/validate.js';
import { readInput } from '../tools/read-input.js';

interface MetaToolDefinition<Input> {
  readonly name: string;
  readonly description: string;
  readonly readOnly: boolean;
  readonly input: z.ZodType<Input>;
  /** `strays` are the arguments that `input` does not name. */
  readonly run: (
    input: Input,
    context: BuiltInContext,
    strays: Record<string, unknown>,
  ) => BuiltInResult | Promise<BuiltInResult>;
}

/** A `tesseron__` tool, whose input is repaired and checked as an action's is. */
export function metaTool<Input>(definition: MetaToolDefinition<Input>): BuiltInTool {
  const { name, description, readOnly, input: schema, run } = definition;
  const { $schema, ...inputSchema } = z.toJSONSchema(schema, { io: 'input' });
  return {
    tool: {
      name: `tesseron__${name}`,
      description,
      inputSchema,
      annotations: { readOnlyHint: readOnly },
    },
    run(args, context) {
      const { input, ignored } = readInput(inputSchema, args);
      const { data, error } = schema.safeParse(input);
      const valid = validValue(
        error ?? { value: data },
        ErrorCode.InputValidation,
        'Invalid input',
      );
      const strays = Object.entries(args).filter(([field]) => ignored.includes(field));
      return run(valid, context, Object.fromEntries(strays));
    },
  };
}
