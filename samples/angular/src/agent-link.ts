import { inject, Injectable } from '@angular/core';
import { toSignal } from '@angular/core/rxjs-interop';
import { connect } from 'tesseron-rx/browser';
import { createTodoApp } from '../../todo/app';
import { TodoStore } from '../../todo/store';

/** The app as agents see it. `toSignal` subscribes, and so connects, for as long as this service lives. */
@Injectable({ providedIn: 'root' })
export class AgentLink {
  readonly app = createTodoApp(inject(TodoStore));
  readonly state = toSignal(connect(this.app), { requireSync: true });
}
