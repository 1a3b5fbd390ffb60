import { Component } from '@angular/core';
import { RouterLink, RouterLinkActive, RouterOutlet } from '@angular/router';
import { AgentStatus } from './agent-status';
import { ConfirmDialog } from './confirm-dialog';
import { TodoImport } from './todo-import';
import { exposeTodos } from './todo-offers';

@Component({
  selector: 'todo-shell',
  imports: [AgentStatus, ConfirmDialog, RouterLink, RouterLinkActive, RouterOutlet, TodoImport],
  template: `
    <header>
      <h1>Todo</h1>
      <nav>
        <a routerLink="/" routerLinkActive="current" [routerLinkActiveOptions]="{ exact: true }"
          >List</a
        >
        <a routerLink="/insights" routerLinkActive="current">Insights</a>
      </nav>
      <todo-agent-status />
    </header>
    <main class="card"><router-outlet /></main>
    <todo-import />
    <todo-confirm-dialog />
  `,
})
export class Shell {
  constructor() {
    exposeTodos();
  }
}
