import { map, type Observable } from 'rxjs';
import type { Caller, ElicitAnswer, FormRequest, FormSource } from '../../core/call/caller.js';
import { assertTesseronForm } from '../../protocol/form-rules.js';
import type { AgentProfile } from '../../protocol/shapes.js';
import { asCheckboxes } from '../../schema/forms/checkboxes.js';
import type { Peer } from '../peer.js';

/**
 * The agent at the other end of a session. Each connection has its own, so a leftover handler
 * cannot reach the next agent.
 */
export function sessionCaller(peer: Peer, profile: AgentProfile): Caller {
  /** Tesseron's forms have no arrays, so a multiple choice crosses as a checkbox for each. */
  function elicit$(request: FormRequest, source: FormSource): Observable<ElicitAnswer> {
    const form = source === 'derived' ? asCheckboxes(request.schema) : undefined;
    const schema = form?.schema ?? request.schema;
    assertTesseronForm(schema);
    const answer$ = peer.request$('elicitation/request', { ...request, schema });
    if (!form) return answer$;
    return answer$.pipe(
      map(({ action, value }) =>
        action === 'accept' ? { action, value: form.collect(value ?? {}) } : { action },
      ),
    );
  }

  return {
    ...profile,
    sample$: (request) =>
      peer.request$('sampling/request', request).pipe(map(({ content }) => content)),
    elicit$,
    closed$: peer.transportClosed$,
    atomically: peer.atomically,
  };
}
