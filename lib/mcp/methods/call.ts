import { defer, Observable } from 'rxjs';
import type { AppHandle } from '../../core/app/app-handle.js';
import type { Caller } from '../../core/call/caller.js';
import type { CallEvent, Settlement } from '../../core/call/events.js';
import { ErrorCode, MissingScopes } from '../../protocol/errors.js';
import type { ProgressUpdate } from '../../protocol/host-shapes.js';
import { withoutUndefined } from '../../protocol/json-values.js';
import type { ErrorBody } from '../../protocol/shapes.js';
import type { Notes } from '../../tools/results/notes.js';
import { wellFormedCopy } from '../../tools/well-formed.js';
import { BackplaneAway } from '../backplane/backplane.js';
import { isModern } from '../client-facts.js';
import { errorBodyOf, errorOf, missingCapability } from '../errors.js';
import type { Outcome } from '../held/task-records.js';
import type { Initiator } from '../requester.js';
import { logStep, resultStep, type Standing, type Step } from '../steps.js';
import { askModel$, askUser$, type Ask } from './questions.js';

/**
 * One call of an app on a client's behalf, as steps. It ends in an outcome, and fails only with
 * what the client is to get as an HTTP status.
 */
export function callSteps$(
  { server, owner, client, closed$, connection }: Initiator,
  app: AppHandle,
  notes: Notes,
  start: (caller: Caller) => Observable<CallEvent>,
): Observable<Step<Outcome>> {
  return new Observable((steps) => {
    const ask: Ask = (request) =>
      new Observable((asker) => steps.next({ type: 'question', request, asker, standing: caller }));
    // A nested call comes back on its own session, and one principal may run many agents.
    const counted = server.sampling.begin(connection?.session?.id ?? owner, isModern(client));
    const caller: Caller & Standing = {
      agent: client.agent,
      capabilities: client.capabilities,
      closed$,
      atomically: connection?.atomically,
      sample$: (question) => defer(() => askModel$(ask, question, client).pipe(counted)),
      elicit$: (question) => defer(() => askUser$(ask, question, client)),
    };

    function settle(settlement: Settlement): void {
      if (settlement.outcome === 'succeeded') {
        const { output, isToolResult } = settlement;
        steps.next(resultStep({ output, isToolResult, notes: notes.texts }));
      } else if (connection?.http && hasHttpStatus(settlement.error)) steps.error(settlement.error);
      else steps.next(resultStep({ error: errorBodyOf(settlement.error), notes: notes.texts }));
      steps.complete();
    }

    return start(caller).subscribe((event) => {
      notes.observe(event);
      if (event.type === 'settled') settle(event);
      else if (event.type === 'log') steps.next(logStep(event, app.info.id));
      else if (event.type === 'progress') steps.next({ type: 'progress', update: updateOf(event) });
    });
  });
}

export const hasHttpStatus = (error: unknown): boolean =>
  error instanceof MissingScopes || error instanceof BackplaneAway;

/** The data is the app's own value, and the report may have to wait. */
const updateOf = ({ percent, message, data }: ProgressUpdate): ProgressUpdate =>
  withoutUndefined({
    percent,
    message,
    data: data === undefined ? undefined : wellFormedCopy(data),
  });

/** Throws MCP's own error if a 2026 call failed for want of something that its client lacks. */
export function demandCapability({ server, client }: Initiator, error: ErrorBody): void {
  if (!isModern(client) || server.settings.gateway) return;
  const { sampling, elicitation } = client.capabilities;
  if (!sampling && error.code === ErrorCode.SamplingNotAvailable)
    throw missingCapability('sampling', { sampling: {} }, errorOf(error));
  if (!elicitation && error.code === ErrorCode.ElicitationNotAvailable)
    throw missingCapability(
      `elicitation. ${error.message}`,
      { elicitation: { form: {} } },
      errorOf(error),
    );
}
