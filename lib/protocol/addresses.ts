export const GATEWAY_SUBPROTOCOL = 'tesseron-gateway';
export const BIND_SUBPROTOCOL_PREFIX = 'tesseron-bind.';
export const BRIDGE_PATH = '/@tesseron/ws';
