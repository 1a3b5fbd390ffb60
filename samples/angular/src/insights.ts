import { Component, computed, inject } from '@angular/core';
import { Store } from '@ngrx/store';
import { action } from 'tesseron-rx';
import { expose } from 'tesseron-rx/angular';
import { selectTodos } from './store';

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
  private readonly todos = inject(Store).selectSignal(selectTodos);
  protected readonly counts = computed(() => ({
    open: this.todos().filter(({ done }) => !done).length,
    done: this.todos().filter(({ done }) => done).length,
  }));

  constructor() {
    expose(
      action({
        name: 'countTodos',
        description: 'Count the open and the finished todos',
        annotations: { readOnly: true },
        handler: () => this.counts(),
      }),
    );
  }
}
