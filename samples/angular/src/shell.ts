import { Component, inject } from '@angular/core';
import { RouterLink, RouterLinkActive, RouterOutlet } from '@angular/router';
import { ActivityFeed } from './activity-feed';
import { AgentLink } from './agent-link';

@Component({
  selector: 'todo-shell',
  imports: [ActivityFeed, RouterLink, RouterLinkActive, RouterOutlet],
  template: `
    <header>
      <h1>Todo</h1>
      <nav>
        <a routerLink="/" routerLinkActive="current" [routerLinkActiveOptions]="{ exact: true }"
          >List</a
        >
        <a routerLink="/insights" routerLinkActive="current">Insights</a>
      </nav>
      @let link = state();
      <p role="status" class="link" [class]="link.status">
        @switch (link.status) {
          @case ('waiting') {
            Waiting for the bridge…
          }
          @case ('unclaimed') {
            Give your agent the code <code>{{ link.claimCode }}</code>
          }
          @case ('claimed') {
            {{ link.agent.name }} is connected
          }
        }
      </p>
    </header>
    <main class="card"><router-outlet /></main>
    <aside class="card"><todo-activity-feed /></aside>
  `,
})
export class Shell {
  protected readonly state = inject(AgentLink).state;
}
