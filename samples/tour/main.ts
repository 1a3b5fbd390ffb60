import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import colors from 'picocolors';
import { filter, firstValueFrom, noop, ReplaySubject } from 'rxjs';
import { listen, type ListenState } from 'tesseron-rx/node';
import { createTodoApp } from '../todo/app.js';
import { printFrame } from './print-frame.js';
import { startScriptedAgent } from './scripted-agent.js';

const step = (title: string): void => console.log(`\n${colors.bold(title)}`);

// A home of its own keeps the tour apart from any real agent on this machine.
const home = mkdtempSync(join(tmpdir(), 'tesseron-tour-'));
const app = createTodoApp();
const state$ = new ReplaySubject<ListenState>(1);
const host = listen(app, { manifestDir: join(home, '.tesseron', 'instances') }).subscribe(state$);
const { claimCode, endpoint } = await firstValueFrom(
  state$.pipe(filter((state) => state.status === 'unclaimed')),
);

const address = endpoint.kind === 'ws' ? endpoint.url : endpoint.path;
console.log(`The todo app is listening on ${address} and shows the claim code ${claimCode}.`);
console.log(
  'A real MCP client drives it through `tesseron-rx gateway`, which finds the app by its manifest.',
);
console.log("No model and no person takes part: the agent's answers are scripted.");
console.log(colors.dim('→ is an MCP frame from the agent, and ← is one to it.'));

const agent = await startScriptedAgent(home, printFrame);
const call = async (
  name: string,
  input: Record<string, unknown> = {},
  options: Parameters<typeof agent.callTool>[1] = {},
): Promise<void> => {
  const result = await agent.callTool({ name, arguments: input }, options);
  if (result.isError) throw new Error(`${name} failed: ${JSON.stringify(result.content)}`);
};

try {
  step('1. Claim the app');
  await call('tesseron__claim_session', { code: claimCode });

  step('2. Import, with progress');
  await call(
    'todo__importTodos',
    { items: ['Buy milk', 'Water the plants', 'Call the bank'] },
    { onprogress: noop },
  );

  step('3. Cancel an import after its first item');
  const cancel = new AbortController();
  const settled = firstValueFrom(app.events$.pipe(filter((event) => event.type === 'settled')));
  await call(
    'todo__importTodos',
    { items: ['Learn Latin', 'Learn Greek', 'Learn Sanskrit'] },
    { signal: cancel.signal, onprogress: () => cancel.abort() },
  ).catch(noop);
  console.log(`    The app's outcome: ${(await settled).outcome}. The rest is never written.`);

  step('4. Confirm before deleting');
  await call('todo__toggleTodo', { id: 2 });
  await call('todo__clearCompleted');

  step('5. Fill in a form');
  await call('todo__renameTodo', { id: 1 });

  step("6. Ask the agent's model");
  await call('todo__suggestTodos', { goal: 'a weekend away' });

  step('7. Read the live state');
  await agent.readResource({ uri: 'tesseron://todo/todos' });

  console.log('\nTo use the app from your own agent, run `npm run todo`.');
} finally {
  await agent.close();
  host.unsubscribe();
  rmSync(home, { recursive: true });
}
