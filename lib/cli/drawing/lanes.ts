import { isUnfinished, type RecordedExchange } from '../recording/read-recording.js';
import { outColors } from '../terminal.js';
import { shortDuration } from './duration.js';
import { markOf, MARKS, type Mark } from './marks.js';
import type { TimeAxis } from './time-axis.js';

const RANKS = Object.values(MARKS);

export interface Lane {
  readonly firstColumn: number;
  /** One character for each column, from the lane's first. */
  readonly marks: Mark[];
}

export function laneOf(exchange: RecordedExchange, { columnOf, silences }: TimeAxis): Lane {
  const firstColumn = columnOf.get(exchange.entries[0]!)!;
  const marks: Mark[] = [];
  let openQuestions = 0;
  for (const entry of exchange.entries) {
    const index = columnOf.get(entry)! - firstColumn;
    const line = openQuestions > 0 ? MARKS.waiting : MARKS.running;
    while (marks.length <= index)
      marks.push(silences.has(firstColumn + marks.length) ? MARKS.silence : line);
    const mark = markOf(entry);
    if (RANKS.indexOf(mark) > RANKS.indexOf(marks[index]!)) marks[index] = mark;
    if (entry.type === 'question') openQuestions++;
    else if (entry.type === 'answer') openQuestions = Math.max(0, openQuestions - 1);
  }
  if (isUnfinished(exchange)) marks.push(MARKS.unfinished);
  return { firstColumn, marks };
}

export const drawLane = ({ firstColumn, marks }: Lane): string =>
  ' '.repeat(firstColumn) + marks.map(({ glyph, paint }) => paint(glyph)).join('');

/** The times, over a ruler with a tick under the first character of each. */
export function drawAxis({ times, silences }: TimeAxis, columns: number): string[] {
  const ruler = Array.from({ length: Math.max(...times.keys()) + 1 }, (_, column): string =>
    silences.has(column) ? MARKS.silence.glyph : '─',
  );
  let labels = '';
  for (const [column, ms] of times) {
    const label = shortDuration(ms);
    const isCrowded = labels !== '' && (column < labels.length + 2 || labels.endsWith(` ${label}`));
    if (isCrowded || column + label.length > columns) continue;
    labels = labels.padEnd(column) + label;
    ruler[column] = '┬';
  }
  return [labels, ruler.join('')].map((row) => outColors.dim(row));
}
