import type { Observable } from 'rxjs';

/** Where a backlog writes: a socket, a pipe or a page's WebSocket. */
export interface Outlet<T = unknown> {
  /** Takes a text even if it has no room. `message` comes along unless the text had to wait. */
  write(text: string, message?: T): void;
  hasRoom(): boolean;
  /** What it has taken, and the reader has not. */
  unsentBytes(): number;
  byteLength(text: string): number;
  /** While it has no room, emits whenever the reader has taken something. */
  readonly read$: Observable<unknown>;
}
