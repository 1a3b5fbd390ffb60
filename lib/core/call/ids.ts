/** Tells things apart in logs and traces. It is no secret. */
export const randomId = (): string => Math.random().toString(36).slice(2, 10).padEnd(8, '0');

let prefix: string | undefined;
let lastNumber = 0;

/** Distinct from those of any other process, so that two agents of one app never share an id. */
export const newInvocationId = (): string => `inv-${(prefix ??= randomId())}-${++lastNumber}`;
