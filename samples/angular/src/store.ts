// An ordinary NgRx store. It knows nothing of agents, but a reply repeats its request's id.
import { inject } from '@angular/core';
import { Actions, createEffect, ofType } from '@ngrx/effects';
import { createActionGroup, createFeature, createReducer, on, props, Store } from '@ngrx/store';
import { concatMap, filter, fromEvent, map, tap, timer } from 'rxjs';

export const PRIORITIES = ['low', 'normal', 'high'] as const;

export interface Draft {
  readonly text: string;
  readonly priority?: (typeof PRIORITIES)[number];
  /** As in 2031-12-24. */
  readonly due?: string;
}

export interface Todo extends Draft {
  readonly id: number;
  readonly done: boolean;
}

interface State {
  readonly todos: readonly Todo[];
  readonly lastId: number;
}

const STORAGE_KEY = 'todos';

/** How long the imagined backend takes to answer. */
export const LATENCY_MS = 150;

function storedState(): State {
  try {
    const state = JSON.parse(localStorage.getItem(STORAGE_KEY)!) as State;
    return { todos: [...state.todos], lastId: state.lastId };
  } catch {
    return { todos: [], lastId: 0 };
  }
}

export const isListed = (todos: readonly Todo[], text: string): boolean =>
  todos.some((todo) => !todo.done && todo.text.toLowerCase() === text.trim().toLowerCase());

export const TodoActions = createActionGroup({
  source: 'Todos',
  events: {
    add: props<{ draft: Draft; requestId?: string }>(),
    added: props<{ todo: Todo; requestId?: string }>(),
    addFailed: props<{ error: string; requestId?: string }>(),
    toggle: props<{ id: number }>(),
    remove: props<{ ids: number[] }>(),
    changedElsewhere: props<{ state: State }>(),
  },
});

export const todosFeature = createFeature({
  name: 'list',
  reducer: createReducer(
    storedState(),
    on(TodoActions.added, ({ todos }, { todo }) => ({ todos: [...todos, todo], lastId: todo.id })),
    on(TodoActions.toggle, (state, { id }) => ({
      ...state,
      todos: state.todos.map((todo) => (todo.id === id ? { ...todo, done: !todo.done } : todo)),
    })),
    on(TodoActions.remove, (state, { ids }) => ({
      ...state,
      todos: state.todos.filter(({ id }) => !ids.includes(id)),
    })),
    on(TodoActions.changedElsewhere, (_, { state }) => state),
  ),
});

export const { selectTodos, selectListState } = todosFeature;

const add = createEffect(
  () => {
    const state = inject(Store).selectSignal(selectListState);
    const save = (draft: Draft, requestId?: string) =>
      isListed(state().todos, draft.text)
        ? TodoActions.addFailed({ error: `"${draft.text}" is already on the list`, requestId })
        : TodoActions.added({ todo: { id: state().lastId + 1, ...draft, done: false }, requestId });
    return inject(Actions).pipe(
      ofType(TodoActions.add),
      concatMap(({ draft, requestId }) =>
        timer(LATENCY_MS).pipe(map(() => save(draft, requestId))),
      ),
    );
  },
  { functional: true },
);

const persist = createEffect(
  () => {
    const state = inject(Store).selectSignal(selectListState);
    return inject(Actions).pipe(
      ofType(TodoActions.added, TodoActions.toggle, TodoActions.remove),
      tap(() => localStorage.setItem(STORAGE_KEY, JSON.stringify(state()))),
    );
  },
  { functional: true, dispatch: false },
);

const followOtherTabs = createEffect(
  () =>
    fromEvent<StorageEvent>(window, 'storage').pipe(
      filter(({ key }) => key === STORAGE_KEY),
      map(() => TodoActions.changedElsewhere({ state: storedState() })),
    ),
  { functional: true },
);

export const todoEffects = { add, persist, followOtherTabs };
