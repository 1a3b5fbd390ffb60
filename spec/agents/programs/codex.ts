import { namedEvent } from '../scripted-model.js';

const NAMESPACE = 'mcp__tesseron';

const respondWith = (item) => (id) =>
  [
    { type: 'response.created', response: { id: `resp_${id}` } },
    { type: 'response.output_item.done', item: { call_id: id, ...item } },
    { type: 'response.completed', response: { id: `resp_${id}` } },
  ].map(namedEvent);

async function shown(play, item) {
  const { id, request } = await play(respondWith(item));
  const { output } = request.input.find((item) => item.call_id === id && 'output' in item);
  const parts = Array.isArray(output) ? output : [{ text: output }];
  return {
    text: parts
      .flatMap(({ text }) => text ?? [])
      .join('\n')
      .replace(/^.*?Output:\n*/s, ''),
    images: parts.flatMap(({ image_url }) => image_url?.split(',')[1] ?? []),
  };
}

const codex = (topSettings) => ({
  heading: 'Codex',
  refreshesTools: false,
  bin: 'codex',
  args: (prompt) => ['exec', '--skip-git-repo-check', prompt],
  env: () => ({ MOCK_KEY: 'dummy' }),
  files: (settings, model) => ({
    '.codex/config.toml': [
      topSettings,
      'model_provider = "mock"',
      'features.plugins = false',
      'analytics.enabled = false',
      '[model_providers.mock]',
      'name = "mock"',
      `base_url = "${model}/v1"`,
      'wire_api = "responses"',
      'env_key = "MOCK_KEY"',
      settings,
      'default_tools_approval_mode = "approve"',
    ].join('\n'),
  }),
  isTurn: (path) => path === '/v1/responses',
});

/** With a model that Codex does not know, each tool is a function. */
export const codexWithFunctions = {
  ...codex('model = "scripted"'),
  name: 'Codex, with functions',
  call: (play, name, input) =>
    shown(play, {
      type: 'function_call',
      namespace: NAMESPACE,
      name,
      arguments: JSON.stringify(input),
    }),
};

/** Its default model writes JavaScript, which calls the tools and shows what it chooses. */
export const codexWithCode = {
  ...codex(''),
  name: 'Codex, with code',
  call: (play, name, input) =>
    shown(play, {
      type: 'custom_tool_call',
      name: 'exec',
      input: `const result = await tools.${NAMESPACE}__${name}(${JSON.stringify(input)});
        for (const part of result.content) part.type === 'image' ? image(part) : text(part.text);`,
    }),
};

/** It accepts a form with no fields by itself, and declines any other. */
export const codexThatNeverAsks = {
  ...codexWithFunctions,
  ...codex('model = "scripted"\napproval_policy = "never"\nsandbox_mode = "danger-full-access"'),
};
