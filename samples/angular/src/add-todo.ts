import { inject } from '@angular/core';
import { Actions } from '@ngrx/effects';
import { Store } from '@ngrx/store';
import { map, type Observable } from 'rxjs';
import { awaitDispatch } from 'tesseron-rx';
import * as z from 'zod';
import type { Draft, Todo } from './storage';
import { TodoActions } from './store';

export const LONGEST_TEXT = 200;
export const todoText = z.string().trim().min(1).max(LONGEST_TEXT);

/** Gives a function that adds a todo through the store, for the user and for agents alike. */
export function injectAddTodo(): (draft: Draft) => Observable<Todo> {
  const [store, actions$] = [inject(Store), inject(Actions)];
  return (draft) => {
    // Several adds may be under way, so the id tells this reply from the others.
    const requestId = crypto.randomUUID();
    return awaitDispatch(actions$, () => store.dispatch(TodoActions.add({ draft, requestId })), {
      success: TodoActions.added,
      failure: TodoActions.addFailed,
      match: (reply) => reply.requestId === requestId,
    }).pipe(map(({ todo }) => todo));
  };
}
