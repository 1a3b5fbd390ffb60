import { Component, inject } from '@angular/core';
import { toSignal } from '@angular/core/rxjs-interop';
import { scan } from 'rxjs';
import type { InvocationEvent } from 'tesseron-rx';
import { AgentLink } from './agent-link';

const MOST_SHOWN = 8;

interface Activity {
  readonly id: string;
  readonly name: string;
  readonly status: string;
  readonly percent?: number;
  readonly detail?: string;
}

function changesOf(event: Exclude<InvocationEvent, { type: 'started' }>): Partial<Activity> {
  if (event.type === 'log') return { detail: event.message };
  if (event.type === 'progress') return { percent: event.percent, detail: event.message };
  return {
    status: event.outcome,
    detail: event.outcome === 'succeeded' ? `${event.durationMs} ms` : event.error.message,
  };
}

function record(feed: readonly Activity[], event: InvocationEvent): readonly Activity[] {
  const { invocationId: id, actionName: name } = event;
  if (event.type === 'started')
    return [{ id, name, status: 'running' }, ...feed].slice(0, MOST_SHOWN);
  // The next agent may use the same ids again.
  return feed.map((call) =>
    call.id === id && call.status === 'running' ? { ...call, ...changesOf(event) } : call,
  );
}

@Component({
  selector: 'todo-activity-feed',
  template: `
    <h2>Agent activity</h2>
    <ol class="feed">
      @for (call of feed(); track $index) {
        <li>
          <code>{{ call.name }}</code>
          <span class="badge" [class]="call.status">{{ call.status }}</span>
          @if (call.status === 'running') {
            <progress
              max="100"
              [attr.value]="call.percent"
              [attr.aria-label]="call.name"
            ></progress>
          }
          <small>{{ call.detail }}</small>
        </li>
      } @empty {
        <li class="empty">What the agent does shows here.</li>
      }
    </ol>
  `,
})
export class ActivityFeed {
  protected readonly feed = toSignal(inject(AgentLink).app.events$.pipe(scan(record, [])), {
    initialValue: [],
  });
}
