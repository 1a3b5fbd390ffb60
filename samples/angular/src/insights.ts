import { Component, DestroyRef, inject } from '@angular/core';
import { toSignal } from '@angular/core/rxjs-interop';
import { map } from 'rxjs';
import { action } from 'tesseron-rx';
import { TodoStore } from '../../todo/store';
import { AgentLink } from './agent-link';

@Component({
  selector: 'todo-insights',
  template: `
    <h2>Insights</h2>
    <dl>
      <div>
        <dd>{{ counts().open }}</dd>
        <dt>open</dt>
      </div>
      <div>
        <dd>{{ counts().done }}</dd>
        <dt>done</dt>
      </div>
    </dl>
    <p class="empty">
      The agent has the action <code>countTodos</code> only while this page is open.
    </p>
  `,
})
export class Insights {
  protected readonly counts = toSignal(
    inject(TodoStore).todos$.pipe(
      map((todos) => ({
        open: todos.filter(({ done }) => !done).length,
        done: todos.filter(({ done }) => done).length,
      })),
    ),
    { requireSync: true },
  );

  constructor() {
    const countTodos = action({
      name: 'countTodos',
      description: 'Count the open and the finished todos',
      annotations: { readOnly: true },
      handler: () => this.counts(),
    });
    const registration = inject(AgentLink).app.register(countTodos);
    inject(DestroyRef).onDestroy(() => registration.unsubscribe());
  }
}
