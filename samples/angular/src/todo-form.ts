import { Component, inject } from '@angular/core';
import {
  FormControl,
  NonNullableFormBuilder,
  ReactiveFormsModule,
  Validators,
} from '@angular/forms';
import type { AsyncValidatorFn, ValidatorFn } from '@angular/forms';
import { Store } from '@ngrx/store';
import { map, timer } from 'rxjs';
import { action } from 'tesseron-rx';
import { expose, fillForm } from 'tesseron-rx/angular';
import * as z from 'zod';
import { isListed, LATENCY_MS, PRIORITIES, selectTodos, TodoActions, type Draft } from './store';

const isNotBlank: ValidatorFn = ({ value }) =>
  (value as string).trim() ? null : { required: true };

@Component({
  selector: 'todo-form',
  imports: [ReactiveFormsModule],
  template: `
    <form [formGroup]="form" (ngSubmit)="add()">
      <input formControlName="text" aria-label="New todo" placeholder="What needs doing?" />
      <select formControlName="priority" aria-label="Priority">
        @for (priority of priorities; track priority) {
          <option [value]="priority">{{ priority }}</option>
        }
      </select>
      <input formControlName="due" type="date" aria-label="Due" />
      <button [disabled]="form.invalid">Add</button>
      @if (form.controls.text.hasError('alreadyListed')) {
        <p role="alert">That is on the list already.</p>
      }
    </form>
  `,
})
export class TodoForm {
  private readonly store = inject(Store);
  private readonly todos = this.store.selectSignal(selectTodos);
  private readonly isNew: AsyncValidatorFn = ({ value }) =>
    timer(LATENCY_MS).pipe(
      map(() => (isListed(this.todos(), value as string) ? { alreadyListed: true } : null)),
    );

  protected readonly priorities = PRIORITIES;
  protected readonly form = inject(NonNullableFormBuilder).group({
    text: ['', [Validators.maxLength(200), isNotBlank], this.isNew],
    priority: new FormControl<Draft['priority']>('normal', { nonNullable: true }),
    due: [''],
  });

  constructor() {
    expose(
      action({
        name: 'draftTodo',
        description: 'Fill in the form for a new todo, for the user to check and add',
        input: z
          .object({ text: z.string(), priority: z.enum(PRIORITIES), due: z.iso.date() })
          .partial(),
        handler: (draft) => fillForm(this.form, draft),
      }),
    );
  }

  protected add(): void {
    const { text, priority, due } = this.form.getRawValue();
    const draft = { text: text.trim(), priority, due: due || undefined };
    this.store.dispatch(TodoActions.add({ draft }));
    this.form.reset();
  }
}
