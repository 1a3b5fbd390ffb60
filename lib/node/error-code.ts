/** The code of a system error, such as `ENOENT`. */
export const errorCode = (error: unknown): string | undefined =>
  (error as NodeJS.ErrnoException).code;
