import { Component, effect, inject, signal } from '@angular/core';
import {
  FormControl,
  NonNullableFormBuilder,
  ReactiveFormsModule,
  type ValidatorFn,
} from '@angular/forms';
import { Store } from '@ngrx/store';
import { action } from 'tesseron-rx';
import { expose, fillForm } from 'tesseron-rx/angular';
import * as z from 'zod';
import { injectAddTodo, LONGEST_TEXT } from './add-todo';
import { isListed, PRIORITIES, type Draft } from './storage';
import { selectTodos } from './store';

@Component({
  selector: 'todo-form',
  imports: [ReactiveFormsModule],
  template: `
    <form
      #todoForm="ngForm"
      [formGroup]="form"
      (ngSubmit)="add(todoForm)"
      (input)="failure.set('')"
    >
      <input formControlName="text" aria-label="New todo" placeholder="What needs doing?" />
      <select formControlName="priority" aria-label="Priority">
        @for (priority of priorities; track priority) {
          <option [value]="priority">{{ priority }}</option>
        }
      </select>
      <input formControlName="due" type="date" aria-label="Due" />
      <button>Add</button>
      @let text = form.controls.text;
      @if (text.hasError('alreadyListed')) {
        <p role="alert">That is on the list already.</p>
      } @else if (text.hasError('tooLong')) {
        <p role="alert">A todo may have {{ longestText }} characters.</p>
      } @else if (text.hasError('required') && todoForm.submitted) {
        <p role="alert">Type what needs doing.</p>
      } @else if (failure()) {
        <p role="alert">{{ failure() }}</p>
      }
    </form>
  `,
})
export class TodoForm {
  private readonly todos = inject(Store).selectSignal(selectTodos);
  private readonly add$ = injectAddTodo();
  private readonly checkText: ValidatorFn = ({ value }) => {
    const text = (value as string).trim();
    if (!text) return { required: true };
    if (text.length > LONGEST_TEXT) return { tooLong: true };
    return isListed(this.todos(), text) ? { alreadyListed: true } : null;
  };

  protected readonly priorities = PRIORITIES;
  protected readonly longestText = LONGEST_TEXT;
  protected readonly failure = signal('');
  protected readonly form = inject(NonNullableFormBuilder).group({
    text: ['', this.checkText],
    priority: new FormControl<Draft['priority']>('normal', { nonNullable: true }),
    due: [''],
  });

  constructor() {
    // Whether the text is on the list changes with the list too.
    effect(() => {
      this.todos();
      this.form.controls.text.updateValueAndValidity();
    });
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

  /** The form is cleared only once the todo is saved. */
  protected add(submitted: { resetForm(): void }): void {
    if (this.form.invalid) return;
    const { text, priority, due } = this.form.getRawValue();
    this.add$({ text: text.trim(), priority, due: due || undefined }).subscribe({
      next: () => submitted.resetForm(),
      error: (error: unknown) => this.failure.set((error as Error).message),
    });
  }
}
