export { assertFrames } from './assert-frames.js';
export {
  accept,
  cancel,
  claimed,
  decline,
  dismiss,
  invoke,
  read,
  refuse,
  sampled,
  subscribe,
  unsubscribe,
  welcome,
} from './agent-frames.js';
export {
  acknowledged,
  actionsChanged,
  elicitation,
  error,
  hello,
  log,
  progress,
  resourcesChanged,
  result,
  sampling,
  updated,
  value,
} from './host-frames.js';
export { marbleMcp, type MarbleMcpOptions } from './marble-mcp.js';
export { mcp } from './mcp-frames.js';
export { marbleSession, type MarbleOptions } from './marble-session.js';
export { testAgent, type TestAgent, type TestAgentOptions, type TestCall } from './test-agent.js';
export type { Addressed } from './wire.js';
