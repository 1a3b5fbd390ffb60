import { defer, tap, type Observable, type Subject } from 'rxjs';
import { cancelledByAgent } from '../../protocol/errors.js';
import { withoutUndefined } from '../../protocol/json-values.js';
import { now } from '../../util/clock.js';
import type { CallEvent, TraceDetail, TraceEntry } from '../call/events.js';
import type { AppHandle, UriParams } from './app-handle.js';

/**
 * The same handle, which tells `sink` of its calls and reads. What begins while nobody listens is
 * not traced, and costs nothing. Of a principal it tells only the id and the scopes.
 */
export function traced(handle: AppHandle, sink: Subject<TraceEntry>): AppHandle {
  function tell(detail: TraceDetail): void {
    const { id, scopes } = handle.principal ?? {};
    const who = id !== undefined && {
      principal: withoutUndefined({
        id,
        scopes: Array.isArray(scopes) ? scopes.map(String) : undefined,
      }),
    };
    sink.next({ at: Math.floor(now()), appId: handle.info.id, ...who, ...detail });
  }

  function tracedCall$(events$: Observable<CallEvent>, actionName: string): Observable<CallEvent> {
    if (!sink.observed) return events$;
    return defer(() => {
      const startedAt = now();
      let latest: CallEvent | undefined;
      return events$.pipe(
        tap({
          next(event) {
            latest = event;
            if (event.type === 'consent') return;
            tell('actionName' in event ? { ...event, actionName } : event);
          },
          // A caller that leaves does not hear the outcome that its leaving causes.
          unsubscribe() {
            if (!latest || latest.type === 'settled') return;
            tell({
              actionName,
              invocationId: latest.invocationId,
              type: 'settled',
              durationMs: Math.floor(now() - startedAt),
              outcome: 'cancelled',
              error: cancelledByAgent(),
            });
          },
        }),
      );
    });
  }

  function tellRead(resourceName: string, params: UriParams | undefined, outcome: object): void {
    const template = sink.observed && params && handle.templates.get(resourceName);
    if (template)
      tell({ type: 'read', resourceName, template: { uri: template.uri, params }, ...outcome });
    else if (sink.observed) tell({ type: 'read', resourceName, ...outcome });
  }

  return {
    ...handle,
    call$: (request, caller) => tracedCall$(handle.call$(request, caller), request.name),
    prompt$: (request, caller) =>
      tracedCall$(handle.prompt$(request, caller), `prompt:${request.name}`),
    read$: (resourceName, params) =>
      handle.read$(resourceName, params).pipe(
        tap({
          next: (value) => tellRead(resourceName, params, { value }),
          error: (error: unknown) => tellRead(resourceName, params, { error }),
        }),
      ),
  };
}
