import { inject } from '@angular/core';
import { Store } from '@ngrx/store';
import { action } from 'tesseron-rx';
import { expose, signalResource } from 'tesseron-rx/angular';
import * as z from 'zod';
import { injectAddTodo, todoText } from './add-todo';
import { idOf, PRIORITIES } from './storage';
import { selectTodos, TodoActions } from './store';

const draft = z.object({
  text: todoText,
  priority: z.enum(PRIORITIES).optional(),
  due: z.iso.date().optional(),
});

/** What agents can do with the store, on every route. */
export function exposeTodos(): void {
  const store = inject(Store);
  const todos = store.selectSignal(selectTodos);
  const finishedIds = (): string[] => todos().flatMap(({ id, done }) => (done ? [id] : []));

  expose(
    signalResource({ name: 'todos', description: 'Every todo', signal: todos }),
    action({
      name: 'addTodo',
      description: 'Add one todo',
      input: draft,
      handler: injectAddTodo(),
    }),
    action({
      name: 'toggleTodo',
      description: 'Mark a todo as done, or as open again',
      input: z.object({ id: z.string() }),
      handler: ({ id }) => {
        const todo = todos().find((other) => other.id === idOf(id));
        if (!todo) throw new Error(`There is no todo "${id}"`);
        store.dispatch(TodoActions.setDone({ id: todo.id, done: !todo.done }));
        return { ...todo, done: !todo.done };
      },
    }),
    action({
      name: 'clearCompleted',
      description: 'Delete the finished todos, if the user agrees',
      annotations: { destructive: true },
      handler: async (_, ctx) => {
        const asked = finishedIds();
        const question = `Delete ${asked.length} finished ${asked.length === 1 ? 'todo' : 'todos'}?`;
        if (!asked.length || !(await ctx.confirm(question, { strict: true })))
          return { removed: 0 };
        // The list may have changed meanwhile. A todo goes only if it was finished then, and still is.
        const ids = finishedIds().filter((id) => asked.includes(id));
        store.dispatch(TodoActions.remove({ ids }));
        return { removed: ids.length };
      },
    }),
  );
}
