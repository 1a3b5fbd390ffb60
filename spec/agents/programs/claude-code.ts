import { namedEvent } from '../scripted-model.js';

const PREFIX = 'mcp__tesseron__';

const toolUse = (name, input) => (id) =>
  [
    {
      type: 'message_start',
      message: {
        id: `msg_${id}`,
        type: 'message',
        role: 'assistant',
        model: 'scripted',
        content: [],
        usage: { input_tokens: 1, output_tokens: 1 },
      },
    },
    {
      type: 'content_block_start',
      index: 0,
      content_block: { type: 'tool_use', id, name, input: {} },
    },
    {
      type: 'content_block_delta',
      index: 0,
      delta: { type: 'input_json_delta', partial_json: JSON.stringify(input) },
    },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 1 } },
    { type: 'message_stop' },
  ].map(namedEvent);

const partsOf = (content) => (Array.isArray(content) ? content : [{ type: 'text', text: content }]);
const textOf = (parts) => parts.flatMap(({ text }) => text ?? []).join('\n');

export const claudeCode = {
  name: 'Claude Code',
  heading: 'Claude Code',
  refreshesTools: true,
  bin: 'claude',
  args: (prompt) => [
    '-p',
    prompt,
    '--permission-mode',
    'manual',
    '--allowedTools',
    'mcp__tesseron',
  ],
  env: (model) => ({
    ANTHROPIC_BASE_URL: model,
    ANTHROPIC_API_KEY: 'dummy',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  }),
  files: (settings) => ({ 'project/.mcp.json': settings }),
  isTurn: (path, { tools }) => path === '/v1/messages' && tools?.length > 0,

  /** A tool is only named, on a line of a message, until the model asks for its schema. */
  offers: ({ messages }, tool) =>
    textOf(messages.flatMap(({ content }) => partsOf(content)))
      .split('\n')
      .includes(PREFIX + tool),

  async call(play, tool, input) {
    await play(toolUse('ToolSearch', { query: `select:${PREFIX}${tool}` }));
    const { id, request } = await play(toolUse(PREFIX + tool, input));
    const result = request.messages
      .flatMap(({ content }) => partsOf(content))
      .find(({ tool_use_id }) => tool_use_id === id);
    const parts = partsOf(result.content);
    return {
      text: textOf(parts),
      images: parts.flatMap(({ source }) => source?.data ?? []),
      isError: result.is_error === true,
    };
  },
};
