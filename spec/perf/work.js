// The one piece of work that every contender does, and the check of its answer.
import * as z from 'zod';

export const PROGRESS_FRAMES = 20;

export const input = z.object({ text: z.string().min(1), n: z.number() });

export const work = ({ text, n }) => ({ length: text.length, n });

export const inputFor = (n, text = 'Buy milk') => ({ text, n });

export const progressAt = (step) => ({
  percent: ((step + 1) * 100) / PROGRESS_FRAMES,
  message: 'Working',
});

export function check(output, n, length = 8) {
  if (output?.n !== n || output.length !== length)
    throw new Error(`Call ${n} got ${JSON.stringify(output)}`);
}
