import { Component, inject } from '@angular/core';
import { toSignal } from '@angular/core/rxjs-interop';
import { TodoStore } from '../../todo/store';

@Component({
  selector: 'todo-list',
  template: `
    <form (submit)="add(text); $event.preventDefault()">
      <input #text aria-label="New todo" placeholder="What needs doing?" maxlength="200" />
      <button>Add</button>
    </form>
    <ul class="todos">
      @for (todo of todos(); track todo.id) {
        <li [class.done]="todo.done">
          <label>
            <input type="checkbox" [checked]="todo.done" (change)="store.toggle(todo.id)" />
            <span>{{ todo.text }}</span>
          </label>
          <button
            class="quiet"
            [attr.aria-label]="'Delete ' + todo.text"
            (click)="store.remove(todo.id)"
          >
            ×
          </button>
        </li>
      } @empty {
        <li class="empty">Nothing to do yet. Add a todo, or ask your agent to.</li>
      }
    </ul>
  `,
})
export class TodoList {
  protected readonly store = inject(TodoStore);
  protected readonly todos = toSignal(this.store.todos$, { requireSync: true });

  protected add(field: HTMLInputElement): void {
    if (field.value.trim()) this.store.add(field.value.trim());
    field.value = '';
  }
}
