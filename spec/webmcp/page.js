import { NEVER } from 'rxjs';
import { action, createApp, resource } from 'tesseron-rx';
import { publish } from 'tesseron-rx/webmcp';
import * as z from 'zod';

const { document } = globalThis;
const errors = [];
const app = createApp({ id: 'page', name: 'Page', onError: ({ message }) => errors.push(message) });

app.register(
  action({
    name: 'add',
    input: z.object({ a: z.number(), b: z.number() }),
    annotations: { readOnly: true },
    handler: ({ a, b }) => ({ sum: a + b }),
  }),
  action({ name: 'nothing', handler() {} }),
  action({ name: 'wait', handler: () => NEVER }),
  action({ name: 'confirm', handler: (_, ctx) => ctx.confirm$('Sure?') }),
  action({ name: 'taken', handler: () => 'the app' }),
  resource({ name: 'title', read: () => document.title }),
);
const route = app.register(action({ name: 'leave', handler: () => (route.unsubscribe(), 'left') }));
app.useDialog(({ question }) => ({ action: globalThis.confirm(question) ? 'accept' : 'decline' }));

await document.modelContext?.registerTool({
  name: 'taken',
  description: "The page's own",
  execute: async () => 'the page',
});

const tools = () => document.modelContext.getTools();

/** An older Chromium takes input, and lists schemas, as JSON text. */
async function call(name, input = {}, options = {}) {
  const tool = (await tools()).find((tool) => tool.name === name);
  const given = typeof tool.inputSchema === 'string' ? JSON.stringify(input) : input;
  return document.modelContext.executeTool(tool, given, options);
}

const subscription = publish(app).subscribe(({ status }) => (document.title = status));
const names = async () => (await tools()).map(({ name }) => name).sort();
Object.assign(globalThis, { app, errors, subscription, tools, names, call });
