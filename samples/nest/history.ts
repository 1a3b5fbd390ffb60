import { Injectable } from '@nestjs/common';
import {
  concatMap,
  defaultIfEmpty,
  last,
  map,
  mergeScan,
  range,
  timer,
  type Observable,
} from 'rxjs';
import type { Action, TaskContext } from 'tesseron-rx';
import { AgentAction } from 'tesseron-rx/nest';
import * as z from 'zod';

/** These stand in for a slow database. */
const SEARCH_MS = 150;
const MONTH_MS = 400;

const MONTHS =
  'January February March April May June July August September October November December'.split(
    ' ',
  );
const ITEMS = [
  'Kettle',
  'Green tea',
  'Desk lamp',
  'Teapot',
  'Notebook',
  'Coffee beans',
  'Wool blanket',
];

export interface PastOrder {
  readonly month: string;
  readonly item: string;
  readonly cents: number;
}

const ordersIn = (month: number): PastOrder[] =>
  [0, 3].map((step) => {
    const index = (month + step) % ITEMS.length;
    return { month: MONTHS[month]!, item: ITEMS[index]!, cents: 450 + 615 * index };
  });

const Query = z.object({ query: z.string() });
const Checkpoint = z.object({ months: z.int(), csv: z.string() });
type Checkpoint = z.infer<typeof Checkpoint>;

/** What a typed client needs to know of these actions. */
export interface HistoryActions {
  searchHistory: Action<'searchHistory', z.input<typeof Query>, PastOrder[]>;
  exportHistory: Action<'exportHistory', Record<string, never>, { csv: string }>;
}

/** Last year's orders, which are the same for every user. */
@Injectable()
export class History {
  @AgentAction({
    description: "Finds last year's orders by item or month",
    input: Query,
    annotations: { readOnly: true },
  })
  searchHistory({ query }: z.infer<typeof Query>): Observable<PastOrder[]> {
    const fits = ({ month, item }: PastOrder): boolean =>
      `${month} ${item}`.toLowerCase().includes(query.trim().toLowerCase());
    return timer(SEARCH_MS).pipe(
      map(() => MONTHS.flatMap((_, month) => ordersIn(month)).filter(fits)),
    );
  }

  /** It saves after each month, so a run that follows a restart does only the months that are left. */
  @AgentAction({
    description: "Exports last year's orders as CSV",
    task: { checkpoint: Checkpoint },
  })
  exportHistory(
    _: unknown,
    { task, trackProgress }: TaskContext<Checkpoint>,
  ): Observable<{ csv: string }> {
    const start = task.saved ?? { months: 0, csv: 'month,item,cents\n' };
    const addMonth$ = ({ csv }: Checkpoint, month: number): Observable<Checkpoint> => {
      const rows = ordersIn(month).map((order) => `${order.month},${order.item},${order.cents}\n`);
      return timer(MONTH_MS).pipe(
        concatMap(() => task.save$({ months: month + 1, csv: csv + rows.join('') })),
      );
    };
    return range(start.months, MONTHS.length - start.months).pipe(
      mergeScan(addMonth$, start, 1),
      trackProgress(({ months }) => ({
        percent: (100 * months) / MONTHS.length,
        message: `Exported ${MONTHS[months - 1]}`,
      })),
      defaultIfEmpty(start),
      last(),
      map(({ csv }) => ({ csv })),
    );
  }
}
