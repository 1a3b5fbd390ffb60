import type { LogEntry, ProgressUpdate } from '../../protocol/host-shapes.js';
import { errColors, printable, printableJson, tell } from '../terminal.js';

const BAR_WIDTH = 24;
const CLEAR_LINE = '\r\x1b[2K';
const LEVEL_COLORS = {
  debug: errColors.dim,
  info: errColors.blue,
  warn: errColors.yellow,
  error: errColors.red,
};

/**
 * Stderr during a call: lines that stay, above a progress bar that is redrawn. With no terminal,
 * progress is lines too.
 */
export class StatusLine {
  readonly #isLive = process.stderr.isTTY && process.env.TERM !== 'dumb';
  #progress?: { percent: number; message: string };
  #heldLines?: string[];

  progress({
    percent = this.#progress?.percent ?? 0,
    message = this.#progress?.message ?? '',
  }: ProgressUpdate): void {
    this.#progress = {
      percent: Math.max(0, Math.min(100, Math.floor(percent))),
      message: printable(message),
    };
    if (this.#isLive) this.#draw();
    else tell(`${this.#progress.percent}% ${this.#progress.message}`.trimEnd());
  }

  log({ level, message, meta }: LogEntry): void {
    const details = meta === undefined ? '' : ` ${errColors.dim(printableJson(meta))}`;
    this.line(`${LEVEL_COLORS[level](level)} ${printable(message)}${details}`);
  }

  line(text: string): void {
    if (this.#heldLines) {
      this.#heldLines.push(text);
      return;
    }
    this.#clear();
    tell(text);
    this.#draw();
  }

  /** Leaves the terminal to a prompt, until the returned function is called. */
  pause(): () => void {
    this.#clear();
    const held: string[] = (this.#heldLines = []);
    return () => {
      this.#heldLines = undefined;
      held.forEach(tell);
      this.#draw();
    };
  }

  /** Keeps the last bar on screen. */
  finish(): void {
    if (this.#isLive && this.#progress) tell('');
    this.#progress = undefined;
  }

  #clear(): void {
    if (this.#isLive && this.#progress) process.stderr.write(CLEAR_LINE);
  }

  #draw(): void {
    if (!this.#isLive || !this.#progress || this.#heldLines) return;
    const { percent, message } = this.#progress;
    const filled = Math.round((percent * BAR_WIDTH) / 100);
    const bar = errColors.green('█'.repeat(filled)) + errColors.dim('░'.repeat(BAR_WIDTH - filled));
    // With wrapping off, since a line that wraps cannot be redrawn.
    process.stderr.write(
      `${CLEAR_LINE}\x1b[?7l${bar} ${String(percent).padStart(3)}% ${message}\x1b[?7h`,
    );
  }
}
