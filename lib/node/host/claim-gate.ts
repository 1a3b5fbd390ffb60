import { ErrorCode } from '../../protocol/errors.js';
import { Lockout } from './lockout.js';
import { sameSecret } from './secrets.js';

/**
 * Why a gateway is refused: a `status` for a WebSocket, and a `code` and `closes` for a Unix
 * socket.
 */
export interface Refusal {
  readonly status: number;
  readonly code: number;
  readonly closes: boolean;
  readonly message: string;
}

export const REFUSALS = {
  locked: {
    status: 429,
    code: ErrorCode.Unauthorized,
    closes: true,
    message: 'Too many wrong codes; try again in a minute',
  },
  wrong: { status: 403, code: ErrorCode.Unauthorized, closes: true, message: 'Wrong claim code' },
  spent: {
    status: 409,
    code: ErrorCode.Unauthorized,
    closes: false,
    message: 'This claim code is spent',
  },
  occupied: {
    status: 409,
    code: ErrorCode.Unauthorized,
    closes: false,
    message: 'Another gateway is attached',
  },
  malformed: {
    status: 400,
    code: ErrorCode.InvalidParams,
    closes: false,
    message: 'A bind needs exactly one well-formed code',
  },
  unbound: {
    status: 426,
    code: ErrorCode.InvalidRequest,
    closes: true,
    message: 'Bind with the claim code first',
  },
} satisfies Record<string, Refusal>;

/** How many spent codes are remembered. An older code is refused as if it were wrong. */
const SPENT_CODES_KEPT = 256;

/**
 * Decides who gets in, for every binding: one gateway at a time, and with the code if the host
 * minted one.
 */
export class ClaimGate {
  readonly #lockout = new Lockout();
  #spent: string[] = [];
  #vacancy?: { code: string | undefined };

  constructor(readonly needsCode: boolean) {}

  get isOccupied(): boolean {
    return !this.#vacancy;
  }

  open(code: string | undefined): void {
    this.#vacancy = { code: code?.toUpperCase() };
  }

  /** Why a gateway that offers these codes may not enter, if it may not. */
  check(offered: unknown[]): Refusal | undefined {
    if (!this.needsCode) return this.isOccupied ? REFUSALS.occupied : undefined;
    if (this.#lockout.isLocked) return REFUSALS.locked;
    if (offered.length === 0) return this.isOccupied ? REFUSALS.occupied : REFUSALS.unbound;
    const [text] = offered;
    if (offered.length > 1 || typeof text !== 'string' || !/^[\w-]{1,64}$/.test(text))
      return REFUSALS.malformed;
    const code = text.toUpperCase();
    if (this.#spent.some((spent) => sameSecret(spent, code))) return REFUSALS.spent;
    if (this.#vacancy?.code === undefined) return REFUSALS.occupied;
    if (sameSecret(this.#vacancy.code, code)) return undefined;
    this.#lockout.recordFailure();
    return REFUSALS.wrong;
  }

  /** Lets in a gateway that has passed the check. */
  occupy(): void {
    if (this.#vacancy?.code)
      this.#spent = [...this.#spent, this.#vacancy.code].slice(-SPENT_CODES_KEPT);
    this.#vacancy = undefined;
    this.#lockout.reset();
  }
}
