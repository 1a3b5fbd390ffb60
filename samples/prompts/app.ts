import { action, createApp, resource, type App } from 'tesseron-rx';
import * as z from 'zod';
import { PromptLibrary } from './library.js';

const name = z.string().trim().toLowerCase().min(1).describe("The prompt's name");

export function createPromptsApp(library = new PromptLibrary()): App {
  const savePrompt = action({
    name: 'savePrompt',
    description: 'Add or replace a prompt template',
    input: z.object({ name, template: z.string().min(1).describe('Text with {{placeholders}}') }),
    handler: ({ name, template }) => {
      library.save(name, template);
      return { saved: name };
    },
  });

  const testPrompt = action({
    name: 'testPrompt',
    description: "Run a prompt on the agent's model",
    input: z.object({ name, variables: z.record(z.string(), z.string()).default({}) }),
    annotations: { readOnly: true },
    handler: async ({ name, variables }, { log, sample }) => {
      const prompt = library.render(name, variables);
      log(`Testing "${name}"`, { meta: { characters: prompt.length } });
      return { reply: await sample(prompt, { maxTokens: 400 }) };
    },
  });

  const deletePrompt = action({
    name: 'deletePrompt',
    description: 'Delete a prompt, if the user agrees',
    input: z.object({ name }),
    annotations: { destructive: true },
    handler: async ({ name }, { confirm }) => {
      const deleted = await confirm(`Delete the prompt "${name}"? It reads: ${library.get(name)}`, {
        strict: true,
      });
      if (deleted) library.delete(name);
      return { deleted };
    },
  });

  const app = createApp({ id: 'prompts', name: 'Prompt library' });
  app.register(
    savePrompt,
    testPrompt,
    deletePrompt,
    resource({ name: 'prompts', description: 'Every prompt', source: library.prompts$ }),
  );
  return app;
}
