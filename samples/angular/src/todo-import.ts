import { Component, computed } from '@angular/core';
import { catchError, concatMap, from, map, of, Subject, takeUntil, timer, toArray } from 'rxjs';
import { action } from 'tesseron-rx';
import { expose, injectTesseron } from 'tesseron-rx/angular';
import * as z from 'zod';
import { injectAddTodo, todoText } from './add-todo';

/** Stands in for the slow part of a real import, such as looking each item up. */
const LOOKUP_MS = 150;

@Component({
  selector: 'todo-import',
  template: `
    @let call = latest();
    @if (call?.status === 'running') {
      <p class="card">
        <progress aria-label="Import" max="100" [value]="call?.percent ?? 0"></progress>
        <small>{{ call?.message ?? 'Importing…' }}</small>
        <button class="plain" (click)="stop$.next()">Stop</button>
      </p>
    } @else if (call?.status === 'cancelled' || call?.status === 'closed') {
      <p class="card">
        <small>The last import was cancelled: {{ call?.message ?? 'nothing imported' }}.</small>
      </p>
    }
  `,
})
export class TodoImport {
  private readonly calls = injectTesseron().calls;
  protected readonly latest = computed(() =>
    this.calls().find(({ actionName }) => actionName === 'importTodos'),
  );
  protected readonly stop$ = new Subject<void>();

  constructor() {
    const add$ = injectAddTodo();
    /** Gives the reason if the todo is refused. */
    const tryToAdd$ = (text: string) =>
      add$({ text }).pipe(
        map(() => undefined),
        catchError((error: unknown) => of((error as Error).message)),
      );

    expose(
      action({
        name: 'importTodos',
        description:
          'Add several todos, in order. The result says which were refused, and whether the user stopped it.',
        input: z.object({ items: z.array(todoText).min(1).max(100) }),
        concurrency: 'concat',
        // A cancel unsubscribes, so the items that are left are never dispatched.
        handler: ({ items }, ctx) => {
          const outcomes$ = from(items).pipe(
            concatMap((text) => timer(LOOKUP_MS).pipe(concatMap(() => tryToAdd$(text)))),
            ctx.trackProgress((_, index) => ({
              percent: ((index + 1) * 100) / items.length,
              message: `${index + 1}/${items.length} done`,
            })),
            takeUntil(this.stop$),
            toArray(),
          );
          return outcomes$.pipe(
            map((outcomes) => ({
              added: outcomes.filter((refusal) => refusal === undefined).length,
              refused: outcomes.filter((refusal) => refusal !== undefined),
              stoppedByUser: outcomes.length < items.length,
            })),
          );
        },
      }),
    );
  }
}
