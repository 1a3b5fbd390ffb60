import { Component, isDevMode } from '@angular/core';
import { injectTesseron } from 'tesseron-rx/angular';

@Component({
  selector: 'todo-agent-status',
  template: `
    @let link = state();
    @if (link.status === 'unclaimed') {
      <p role="status" class="unclaimed">
        Give your agent the code <code>{{ link.claimCode }}</code>
      </p>
    } @else if (link.status === 'claimed' && link.standby) {
      <p role="status" class="standby">On standby: another tab serves {{ link.agent.name }}</p>
    } @else if (link.status === 'claimed') {
      <p role="status" class="claimed">{{ link.agent.name }} is connected</p>
    } @else if (hasBridge) {
      <p role="status">Waiting for the bridge…</p>
    }
  `,
})
export class AgentStatus {
  protected readonly state = injectTesseron().state;
  protected readonly hasBridge = isDevMode();
}
