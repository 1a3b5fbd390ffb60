import { useEffect, useState, type ReactElement } from 'react';
import { BehaviorSubject, catchError, map, of, switchMap } from 'rxjs';
import type { PastOrder } from '../nest/history.js';
import { orders } from './orders.js';

type Found = { rows: PastOrder[] } | { problem: string };

const dollars = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD' });

export function Search(): ReactElement {
  const [query$] = useState(() => new BehaviorSubject(''));
  const [found, setFound] = useState<Found>();

  useEffect(() => {
    // A new query unsubscribes from the last call, which cancels its handler on the server.
    const found$ = query$.pipe(
      switchMap((query) =>
        orders.call$('searchHistory', { query }).pipe(
          map((rows) => ({ rows })),
          catchError((error: unknown) => of({ problem: (error as Error).message })),
        ),
      ),
    );
    const subscription = found$.subscribe(setFound);
    return () => subscription.unsubscribe();
  }, [query$]);

  return (
    <section aria-label="Search">
      <input
        type="search"
        aria-label="Search by item or month"
        placeholder="Search by item or month"
        onChange={({ target }) => query$.next(target.value)}
      />
      {!found && <p>Loading…</p>}
      {found && 'problem' in found && <p role="alert">{found.problem}</p>}
      {found && 'rows' in found && <Orders rows={found.rows} />}
    </section>
  );
}

function Orders({ rows }: { rows: PastOrder[] }): ReactElement {
  if (rows.length === 0) return <p>No order matches.</p>;
  return (
    <table>
      <thead>
        <tr>
          <th>Month</th>
          <th>Item</th>
          <th>Price</th>
        </tr>
      </thead>
      <tbody>
        {rows.map(({ month, item, cents }) => (
          <tr key={month + item}>
            <td>{month}</td>
            <td>{item}</td>
            <td>{dollars.format(cents / 100)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
