// An ordinary NgRx store. It knows nothing of agents, but a reply repeats its request's id.
import { inject } from '@angular/core';
import { Actions, createEffect, ofType } from '@ngrx/effects';
import { createActionGroup, createFeature, createReducer, on, props } from '@ngrx/store';
import { fromEvent, map, merge } from 'rxjs';
import { deleteTodo, idOf, isListed, loadTodos, saveTodo, type Draft, type Todo } from './storage';

export const TodoActions = createActionGroup({
  source: 'Todos',
  events: {
    add: props<{ draft: Draft; requestId: string }>(),
    added: props<{ todo: Todo; todos: Todo[]; requestId: string }>(),
    addFailed: props<{ error: string; requestId: string }>(),
    setDone: props<{ id: string; done: boolean }>(),
    remove: props<{ ids: string[] }>(),
    loaded: props<{ todos: Todo[] }>(),
  },
});

export const todosFeature = createFeature({
  name: 'list',
  reducer: createReducer(
    { todos: loadTodos() },
    on(TodoActions.added, TodoActions.loaded, (_, { todos }) => ({ todos })),
  ),
});

export const { selectTodos } = todosFeature;

/** It saves at once, so neither a reload nor a cancel can come between the request and its reply. */
function save({ draft, requestId }: ReturnType<typeof TodoActions.add>) {
  const failed = (error: string) => TodoActions.addFailed({ error, requestId });
  if (isListed(loadTodos(), draft.text)) return failed(`"${draft.text}" is already on the list`);
  const todo = { id: idOf(draft.text), ...draft, done: false };
  try {
    saveTodo(todo);
    return TodoActions.added({ todo, todos: loadTodos(), requestId });
  } catch {
    return failed(`The browser has no room for "${draft.text}"`);
  }
}

function setDone({ id, done }: ReturnType<typeof TodoActions.setDone>): void {
  const todo = loadTodos().find((other) => other.id === id);
  if (todo) saveTodo({ ...todo, done });
}

const add = createEffect(() => inject(Actions).pipe(ofType(TodoActions.add), map(save)), {
  functional: true,
});

/** After a change in this tab or in another, the list is what the storage holds. */
const change = createEffect(
  () =>
    merge(
      inject(Actions).pipe(ofType(TodoActions.setDone), map(setDone)),
      inject(Actions).pipe(
        ofType(TodoActions.remove),
        map(({ ids }) => ids.forEach(deleteTodo)),
      ),
      fromEvent(window, 'storage'),
    ).pipe(map(() => TodoActions.loaded({ todos: loadTodos() }))),
  { functional: true },
);

export const todoEffects = { add, change };
