import { useEffect, useState, type ReactElement } from 'react';
import {
  exhaustMap,
  catchError,
  EMPTY,
  map,
  merge,
  of,
  startWith,
  Subject,
  type Observable,
} from 'rxjs';
import type { ProgressUpdate } from 'tesseron-rx';
import { orders } from './orders.js';

/** Where the task's id waits out a reload. */
const TASK_KEY = 'export-task';

type ExportState = { progress: ProgressUpdate } | { csv: string } | { problem: string };

export function Export(): ReactElement {
  const [clicks$] = useState(() => new Subject<void>());
  const [state, setState] = useState<ExportState>();

  useEffect(() => {
    const onProgress = (progress: ProgressUpdate): void => setState({ progress });
    const onTask = (id: string): void => sessionStorage.setItem(TASK_KEY, id);
    const shown$ = (export$: Observable<{ csv: string }>): Observable<ExportState> =>
      export$.pipe(
        catchError((error: unknown) => {
          sessionStorage.removeItem(TASK_KEY);
          return of({ problem: (error as Error).message });
        }),
        startWith({ progress: {} }),
      );
    const earlier = sessionStorage.getItem(TASK_KEY);
    const joined$ = earlier ? of(orders.task$<'exportHistory'>(earlier, { onProgress })) : EMPTY;
    const started$ = clicks$.pipe(
      map(() => orders.call$('exportHistory', {}, { onProgress, onTask })),
    );
    const subscription = merge(joined$, started$).pipe(exhaustMap(shown$)).subscribe(setState);
    return () => subscription.unsubscribe();
  }, [clicks$]);

  const isRunning = state !== undefined && 'progress' in state;
  return (
    <section className="export" aria-label="Export">
      <button disabled={isRunning} onClick={() => clicks$.next()}>
        Export the year
      </button>
      {isRunning && <progress max={100} value={state.progress.percent} aria-label="Export" />}
      <p role="status">
        {!state && 'It takes a few seconds. Reload meanwhile: the page joins it again.'}
        {isRunning && (state.progress.message ?? 'Starting…')}
        {state && 'problem' in state && state.problem}
        {state && 'csv' in state && (
          <a download="orders.csv" href={`data:text/csv,${encodeURIComponent(state.csv)}`}>
            Download orders.csv
          </a>
        )}
      </p>
    </section>
  );
}
