import { inject } from '@angular/core';
import { Actions } from '@ngrx/effects';
import { Store } from '@ngrx/store';
import { concatMap, count, from, map } from 'rxjs';
import { action, awaitDispatch } from 'tesseron-rx';
import { expose, signalResource } from 'tesseron-rx/angular';
import * as z from 'zod';
import { PRIORITIES, selectTodos, TodoActions, type Draft } from './store';

const text = z.string().trim().min(1).max(200);
const draft = z.object({
  text,
  priority: z.enum(PRIORITIES).optional(),
  due: z.iso.date().optional(),
});

/** What agents can do with the store, on every route. */
export function exposeTodos(): void {
  const [store, actions$] = [inject(Store), inject(Actions)];
  const todos = store.selectSignal(selectTodos);
  function add$(draft: Draft) {
    // The user may be adding a todo too, so the id tells this reply from theirs.
    const requestId = crypto.randomUUID();
    return awaitDispatch(actions$, () => store.dispatch(TodoActions.add({ draft, requestId })), {
      success: TodoActions.added,
      failure: TodoActions.addFailed,
      match: (reply) => reply.requestId === requestId,
    }).pipe(map(({ todo }) => todo));
  }

  expose(
    signalResource({ name: 'todos', description: 'Every todo', signal: todos }),
    action({ name: 'addTodo', description: 'Add one todo', input: draft, handler: add$ }),
    action({
      name: 'importTodos',
      description: 'Add several todos, in order',
      input: z.object({ items: z.array(text).min(1).max(100) }),
      // A cancel unsubscribes, so the items that are left are never dispatched.
      handler: ({ items }, ctx) =>
        from(items).pipe(
          concatMap((text) => add$({ text })),
          ctx.trackProgress((_, index) => ({
            percent: ((index + 1) * 100) / items.length,
            message: `${index + 1}/${items.length} imported`,
          })),
          count(),
          map((added) => ({ added })),
        ),
    }),
    action({
      name: 'toggleTodo',
      description: 'Mark a todo as done, or as open again',
      input: z.object({ id: z.int() }),
      handler: ({ id }) => {
        store.dispatch(TodoActions.toggle({ id }));
        const todo = todos().find((todo) => todo.id === id);
        if (!todo) throw new Error(`There is no todo ${id}`);
        return todo;
      },
    }),
    action({
      name: 'clearCompleted',
      description: 'Delete the finished todos, if the user agrees',
      annotations: { destructive: true },
      handler: async (_, ctx) => {
        // Chosen now: what is finished while the question is out was not agreed to.
        const ids = todos().flatMap(({ id, done }) => (done ? [id] : []));
        const question = `Delete ${ids.length} finished ${ids.length === 1 ? 'todo' : 'todos'}?`;
        if (!ids.length || !(await ctx.confirm(question, { strict: true }))) return { removed: 0 };
        store.dispatch(TodoActions.remove({ ids }));
        return { removed: ids.length };
      },
    }),
  );
}
