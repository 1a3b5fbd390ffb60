import type { Socket } from 'node:net';
import { noop, Subscription } from 'rxjs';
import { after } from '../../util/operators/deadline.js';

const MOST_WAITING = 128;

/**
 * The connections that have not been let in yet. The oldest makes room, so idle ones cannot keep
 * the real gateway out.
 */
export class Lobby extends Subscription {
  readonly #waiting = new Map<Socket, Subscription>();

  constructor(private readonly waitMs: number) {
    super(() => [...this.#waiting.keys()].forEach((socket) => this.#evict(socket)));
  }

  enter(socket: Socket): void {
    const [oldest] = this.#waiting.keys();
    if (oldest && this.#waiting.size >= MOST_WAITING) this.#evict(oldest);
    this.#waiting.set(
      socket,
      after(this.waitMs, () => this.#evict(socket)),
    );
    socket.on('error', noop).once('close', () => this.leave(socket));
  }

  holds(socket: Socket): boolean {
    return this.#waiting.has(socket);
  }

  leave(socket: Socket): void {
    this.#waiting.get(socket)?.unsubscribe();
    this.#waiting.delete(socket);
  }

  #evict(socket: Socket): void {
    this.leave(socket);
    socket.destroy();
  }
}
