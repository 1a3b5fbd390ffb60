import { mcpClient } from 'tesseron-rx/client';
import type { HistoryActions } from '../nest/history.js';

/** The Nest sample, as Alice. A real page would get its token from a login. */
export const orders = mcpClient<HistoryActions>('/mcp', {
  headers: { authorization: 'Bearer alice-token' },
});
