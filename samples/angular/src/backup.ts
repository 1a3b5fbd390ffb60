import { HttpClient, HttpEventType, type HttpEvent } from '@angular/common/http';
import { Component, computed, inject, signal } from '@angular/core';
import { Store } from '@ngrx/store';
import { noop, tap, type Observable } from 'rxjs';
import { action } from 'tesseron-rx';
import { expose, trackHttp } from 'tesseron-rx/angular';
import { selectTodos } from './store';

@Component({
  selector: 'todo-backup',
  template: `
    @if (sent() === undefined) {
      <small>{{ note() }}</small>
    } @else {
      <progress aria-label="Backup" [value]="sent()"></progress>
    }
    <button class="plain" [disabled]="sent() !== undefined" (click)="backUp()">Back up</button>
  `,
})
export class Backup {
  private readonly http = inject(HttpClient);
  private readonly todos = inject(Store).selectSignal(selectTodos);
  /** How the last upload ended, and which list it was of. */
  private readonly last = signal({ note: '', list: '' });
  protected readonly note = computed(() =>
    this.last().list === JSON.stringify(this.todos())
      ? this.last().note
      : 'Your todos are kept in this browser.',
  );
  /** From 0 to 1, while an upload runs. */
  protected readonly sent = signal<number | undefined>(undefined);

  constructor() {
    expose(
      action({
        name: 'backUp',
        description: 'Upload the todos to the server',
        handler: (_, ctx) => this.upload$().pipe(trackHttp(ctx)),
      }),
    );
  }

  protected backUp(): void {
    this.upload$().subscribe({ error: noop });
  }

  private upload$(): Observable<HttpEvent<object>> {
    const todos = this.todos();
    const end = (note: string): void => this.last.set({ note, list: JSON.stringify(todos) });
    return this.http.put('/api/backup', todos, { observe: 'events', reportProgress: true }).pipe(
      tap({
        subscribe: () => this.sent.set(0),
        next: (event) => {
          if (event.type === HttpEventType.UploadProgress)
            this.sent.set(event.loaded / event.total!);
        },
        complete: () => end('Backed up.'),
        error: () => end('The backup failed.'),
        finalize: () => this.sent.set(undefined),
      }),
    );
  }
}
