export const GATEWAY_SUBPROTOCOL = 'tesseron-gateway';
export const BIND_SUBPROTOCOL_PREFIX = 'tesseron-bind.';
export const BRIDGE_PATH = '/@tesseron/ws';

/** By this header a bridge knows that two tabs are claimed by the same gateway. */
export const GATEWAY_ID_HEADER = 'tesseron-gateway-id';

/** A page cannot see why its upgrade failed. With this query, a close frame says why. */
export const EXPLAIN_QUERY = 'explain';
export const REFUSED_CLOSE_CODE = 4403;
