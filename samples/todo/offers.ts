import { concatMap, count, from, map, of } from 'rxjs';
import { action, resource, type Action, type Resource } from 'tesseron-rx';
import * as z from 'zod';
import type { TodoStore } from './store.js';

const text = z.string().trim().min(1).max(200);
const byId = z.object({ id: z.int().describe("The todo's id") });
const suggestions = z.object({ items: z.array(text).min(1).max(5) });

/** What the todo app offers to agents. */
export function todoOffers(store: TodoStore): (Action | Resource)[] {
  const addTodo = action({
    name: 'addTodo',
    description: 'Add one todo',
    input: z.object({ text }),
    handler: ({ text }) => store.create$(text),
  });

  const toggleTodo = action({
    name: 'toggleTodo',
    description: 'Mark a todo as done, or as open again',
    input: byId,
    handler: ({ id }) => store.toggle(id),
  });

  const deleteTodo = action({
    name: 'deleteTodo',
    description: 'Delete one todo',
    input: byId,
    annotations: { destructive: true },
    handler: ({ id }) => ({ removed: store.remove(store.get(id).id) }),
  });

  const listTodos = action({
    name: 'listTodos',
    description: 'List the todos',
    input: z.object({ filter: z.enum(['all', 'open', 'done']).default('all') }),
    annotations: { readOnly: true },
    handler: ({ filter }) => ({
      todos: store.todos.filter(({ done }) => filter === 'all' || done === (filter === 'done')),
    }),
  });

  // A cancel unsubscribes, so the items that are left are never written.
  const importTodos = action({
    name: 'importTodos',
    description: 'Add several todos, in order',
    input: z.object({ items: z.array(text).min(1).max(100) }),
    concurrency: 'concat',
    handler: ({ items }, ctx) =>
      from(items).pipe(
        concatMap((item) => store.create$(item)),
        ctx.trackProgress((_, index) => ({
          percent: ((index + 1) * 100) / items.length,
          message: `${index + 1}/${items.length} imported`,
        })),
        count(),
        map((added) => ({ added })),
      ),
  });

  const renameTodo = action({
    name: 'renameTodo',
    description: "Ask the user for a todo's new text",
    input: byId,
    handler: ({ id }, ctx) =>
      ctx
        .elicitAs$(
          z.object({ text: text.describe('The new text') }),
          `Rename "${store.get(id).text}" to what?`,
        )
        .pipe(
          map((answer) => ({
            renamed: answer !== null,
            todo: answer ? store.update(id, answer) : store.get(id),
          })),
        ),
  });

  const clearCompleted = action({
    name: 'clearCompleted',
    description: 'Delete the finished todos, if the user agrees',
    annotations: { destructive: true },
    handler: (_, ctx) => {
      // Chosen now: what is finished while the question is out was not agreed to.
      const ids = store.todos.filter(({ done }) => done).map(({ id }) => id);
      if (ids.length === 0) return { removed: 0 };
      return ctx
        .confirm$(`Delete ${ids.length} finished ${ids.length === 1 ? 'todo' : 'todos'}?`)
        .pipe(map((agreed) => ({ removed: agreed ? store.remove(...ids) : 0 })));
    },
  });

  const suggestTodos = action({
    name: 'suggestTodos',
    description: 'Suggest todos for a goal, without adding them',
    input: z.object({ goal: text }),
    annotations: { readOnly: true },
    handler: ({ goal }, ctx) =>
      ctx.agentCapabilities.sampling
        ? ctx
            .sampleAs$(
              suggestions,
              `Suggest up to five short todos for this goal: ${goal}. Reply as { "items": ["…"] }.`,
            )
            .pipe(map(({ items }) => ({ items, source: 'model' })))
        : of({ items: [`Plan: ${goal}`, `Take the first step: ${goal}`], source: 'template' }),
  });

  const todos = resource({ name: 'todos', description: 'Every todo', source: store.todos$ });

  return [
    addTodo,
    toggleTodo,
    deleteTodo,
    listTodos,
    importTodos,
    renameTodo,
    clearCompleted,
    suggestTodos,
    todos,
  ];
}
