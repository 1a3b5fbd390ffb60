import { SdkErrorCode, type Server } from '@modelcontextprotocol/server';

const PATIENCE_MS = 10_000;
/** For a client that has yet to show that it answers pings at all. */
const FIRST_PATIENCE_MS = 3000;

/**
 * Makes the wait for a client to handle all that it was sent. On stdio, clients handle a result at
 * once and a notification a tick later, so they lose progress that they read with the result.
 */
export function pinger(server: Server): () => Promise<void> {
  let answersPings: boolean | undefined;
  return async () => {
    if (answersPings === false) return;
    try {
      const timeout = answersPings ? PATIENCE_MS : FIRST_PATIENCE_MS;
      await server.request({ method: 'ping' }, { timeout });
      answersPings = true;
    } catch (error) {
      if ((error as { code?: unknown }).code === SdkErrorCode.RequestTimeout)
        answersPings ??= false;
    }
  };
}
