import type { Entry } from '../recording/entry.js';
import type { RecordedExchange, Recording } from '../recording/read-recording.js';
import { outColors } from '../terminal.js';
import { shortDuration } from './duration.js';
import { drawAxis, drawLane, laneOf } from './lanes.js';
import { markOf, MARKS, summaryOf, type Mark } from './marks.js';
import { fitted, padded, widthOf } from '../text-width.js';
import { timeAxis } from './time-axis.js';

const { bold, dim } = outColors;

const NARROWEST = 20;
/** Room after the last entry, for its time or for the mark of an unfinished call. */
const MARGIN = 5;
const TIME_WIDTH = 7;
/** A longer row of progress reports is shown by its ends. */
const MOST_REPORTS = 5;

/** The lines of a recording's picture: its lanes, a legend, and what each mark says. */
export function* draw({ steps, exchanges }: Recording, terminalWidth: number): Generator<string> {
  const width = Math.max(NARROWEST, terminalWidth);
  const hasSeveralApps = exchanges.some(({ appId }) => appId !== exchanges[0]!.appId);
  const digits = String(exchanges.length).length;
  const titles = exchanges.map(
    ({ appId, name }, index) =>
      `${String(index + 1).padStart(digits)} ${hasSeveralApps ? `${appId}.` : ''}${name}`,
  );
  const labels = titles.map((title) => fitted(title, Math.max(digits + 2, Math.floor(width / 3))));
  const labelWidth = labels.reduce((widest, label) => Math.max(widest, widthOf(label)), 0) + 2;
  const axis = timeAxis(steps, width - labelWidth - MARGIN);

  for (const row of drawAxis(axis, width - labelWidth)) yield ' '.repeat(labelWidth) + row;
  const used = new Set<Mark>(axis.silences.size > 0 ? [MARKS.silence] : []);
  for (const [index, exchange] of exchanges.entries()) {
    const lane = laneOf(exchange, axis);
    for (const mark of [...lane.marks, ...exchange.entries.map(markOf)]) used.add(mark);
    yield padded(labels[index]!, labelWidth) + drawLane(lane);
  }
  yield '';
  yield* legendOf(used, width);
  for (const [index, exchange] of exchanges.entries()) {
    yield '';
    yield* detailsOf(exchange, titles[index]!, steps[0]!.entry.at, width);
  }
}

function legendOf(used: ReadonlySet<Mark>, width: number): string[] {
  const { running, waiting, silence, started, ...others } = MARKS;
  const rows: string[] = [];
  for (const mark of [started, ...Object.values(others), running, waiting, silence]) {
    if (!used.has(mark)) continue;
    const item = `${mark.paint(mark.glyph)} ${dim(fitted(mark.meaning, width - 2))}`;
    const longer = `${rows.at(-1)}   ${item}`;
    if (rows.length > 0 && widthOf(longer) <= width) rows[rows.length - 1] = longer;
    else rows.push(item);
  }
  return rows;
}

function* detailsOf(
  { entries }: RecordedExchange,
  title: string,
  origin: number,
  width: number,
): Generator<string> {
  const first = entries[0]!;
  const caller = [first.type === 'started' && first.agent?.name, first.principal?.id];
  const heading = fitted(title, width);
  const about = ` at ${shortDuration(Math.max(0, first.at - origin))}`;
  const by = caller.some(Boolean) ? `, by ${caller.filter(Boolean).join(' for ')}` : '';
  yield bold(heading) + dim(fitted(about + by, width - widthOf(heading)));

  for (const entry of abridged(entries)) {
    const room = width - TIME_WIDTH - 3;
    if (typeof entry === 'number') {
      yield dim(`${' '.repeat(TIME_WIDTH)} ⋮ ${fitted(`${entry} more`, room)}`);
      continue;
    }
    const time = entry === first ? '' : `+${shortDuration(Math.max(0, entry.at - first.at))}`;
    const { glyph, paint } = markOf(entry);
    const summary = fitted(summaryOf(entry), room);
    yield `${dim(time.slice(0, TIME_WIDTH).padStart(TIME_WIDTH))} ${paint(glyph)} ${summary}`.trimEnd();
  }
}

/** The entries, with a count in place of the middle of each long row of progress reports. */
function* abridged(entries: readonly Entry[]): Generator<Entry | number> {
  for (let start = 0, end = 1; start < entries.length; start = end++) {
    if (entries[start]!.type === 'progress') while (entries[end]?.type === 'progress') end++;
    const row = entries.slice(start, end);
    yield* row.length > MOST_REPORTS ? [row[0]!, row[1]!, row.length - 3, row.at(-1)!] : row;
  }
}
