import { DatePipe } from '@angular/common';
import { Component, inject } from '@angular/core';
import { Store } from '@ngrx/store';
import { Backup } from './backup';
import { selectTodos, TodoActions } from './store';
import { TodoForm } from './todo-form';

@Component({
  selector: 'todo-list',
  imports: [Backup, DatePipe, TodoForm],
  template: `
    <todo-form />
    <ul class="todos">
      @for (todo of todos(); track todo.id) {
        <li [class.done]="todo.done">
          <label>
            <input type="checkbox" [checked]="todo.done" (change)="setDone(todo.id, !todo.done)" />
            <span>{{ todo.text }}</span>
          </label>
          @if (todo.priority && todo.priority !== 'normal') {
            <small class="tag" [class]="todo.priority">{{ todo.priority }}</small>
          }
          @if (todo.due) {
            <time [attr.datetime]="todo.due">{{ todo.due | date: 'MMM d' }}</time>
          }
          <button class="icon" [attr.aria-label]="'Delete ' + todo.text" (click)="remove(todo.id)">
            ×
          </button>
        </li>
      } @empty {
        <li class="empty">Nothing to do yet. Add a todo, or ask your agent to.</li>
      }
    </ul>
    <todo-backup />
  `,
})
export class TodoList {
  private readonly store = inject(Store);
  protected readonly todos = this.store.selectSignal(selectTodos);

  protected setDone(id: string, done: boolean): void {
    this.store.dispatch(TodoActions.setDone({ id, done }));
  }

  protected remove(id: string): void {
    this.store.dispatch(TodoActions.remove({ ids: [id] }));
  }
}
