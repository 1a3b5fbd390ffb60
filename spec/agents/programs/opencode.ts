import { dataEvent } from '../scripted-model.js';

const PREFIX = 'tesseron_';

const toolCall = (name, input) => (id) => {
  const chunk = (choice) => dataEvent({ id: `chat_${id}`, choices: [{ index: 0, ...choice }] });
  const call = {
    index: 0,
    id,
    type: 'function',
    function: { name, arguments: JSON.stringify(input) },
  };
  return [
    chunk({ delta: { role: 'assistant', tool_calls: [call] } }),
    chunk({ delta: {}, finish_reason: 'tool_calls' }),
    'data: [DONE]\n\n',
  ];
};

export const opencode = {
  name: 'opencode',
  heading: 'opencode',
  refreshesTools: true,
  bin: 'opencode',
  args: (prompt) => ['run', '--title', 'check', prompt],
  env: () => ({ OPENCODE_DISABLE_MODELS_FETCH: '1' }),
  files: (settings, model) => ({
    'project/opencode.json': JSON.stringify({
      ...JSON.parse(settings),
      model: 'mock/mock',
      provider: {
        mock: {
          npm: '@ai-sdk/openai-compatible',
          options: { baseURL: `${model}/v1`, apiKey: 'dummy' },
          models: { mock: { modalities: { input: ['text', 'image'], output: ['text'] } } },
        },
      },
    }),
  }),
  isTurn: (path, { tools }) => path === '/v1/chat/completions' && tools?.length > 0,

  offers: ({ tools }, tool) => tools.some((offered) => offered.function.name === PREFIX + tool),

  async call(play, tool, input) {
    const { id, request } = await play(toolCall(PREFIX + tool, input));
    const { messages } = request;
    const [result, next] = messages.slice(messages.findIndex((one) => one.tool_call_id === id));
    return {
      text: result.content,
      images: [next?.content ?? []]
        .flat()
        .flatMap((part) => part.image_url?.url.split(',')[1] ?? []),
    };
  },
};
