import { dataEvent } from '../scripted-model.js';

const PREFIX = 'mcp_tesseron_';

const functionCall = (name, args) => (id) => [
  dataEvent({
    candidates: [
      {
        content: { role: 'model', parts: [{ functionCall: { id, name, args } }] },
        finishReason: 'STOP',
      },
    ],
    usageMetadata: { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 },
  }),
];

export const geminiCli = {
  name: 'Gemini CLI',
  heading: 'Gemini CLI',
  refreshesTools: true,
  bin: 'gemini',
  args: (prompt) => ['-m', 'gemini-2.5-pro', '-p', prompt],
  env: (model) => ({
    GOOGLE_GEMINI_BASE_URL: model,
    GEMINI_API_KEY: 'dummy',
    GEMINI_CLI_TRUST_WORKSPACE: 'true',
  }),
  files(settings) {
    const project = JSON.parse(settings);
    project.mcpServers.tesseron.trust = true;
    return {
      'project/.gemini/settings.json': JSON.stringify(project),
      '.gemini/settings.json': JSON.stringify({
        security: { auth: { selectedType: 'gemini-api-key' } },
        privacy: { usageStatisticsEnabled: false },
      }),
    };
  },
  isTurn: (path, { tools }) => path.endsWith(':streamGenerateContent') && tools?.length > 0,

  offers: ({ tools }, tool) =>
    tools[0].functionDeclarations.some(({ name }) => name === PREFIX + tool),

  async call(play, tool, input) {
    const { request } = await play(functionCall(PREFIX + tool, input));
    const { parts } = request.contents.at(-1);
    const { response } = parts.find((part) => part.functionResponse).functionResponse;
    return {
      text: response.output?.replace(/\n?<\/?untrusted_context>\n?/g, '') ?? response.error,
      images: parts.flatMap(({ inlineData }) => inlineData?.data ?? []),
      isError: 'error' in response,
    };
  },
};
