import sinon from 'sinon';
import { afterTest } from '../support/cleanup.js';

export const SHAPES = ['Chromium 150', 'Chromium 156'];

/** Gives the global `document` a `modelContext` of one shape, and plays the browser's agent. */
export function fakeBrowser(shape) {
  const isOld = shape === SHAPES[0];
  const tools = new Map();

  function register(tool, { signal } = {} as any) {
    if (tools.has(tool.name) || !/^[\w.-]{1,128}$/.test(tool.name) || !tool.description)
      throw new DOMException('Duplicate or invalid tool', 'InvalidStateError');
    tools.set(tool.name, { ...tool, signal });
    signal?.addEventListener('abort', () => tools.delete(tool.name));
  }

  const registerTool = sinon.spy(isOld ? register : async (...args) => register(...args));
  Object.assign(globalThis, { document: { modelContext: { registerTool } } });
  afterTest(() => delete globalThis.document);

  return {
    tools,
    registerTool,
    names: () => [...tools.keys()].sort(),
    /** The text that the agent gets. */
    call: (name, input = {}, signal = new AbortController().signal) =>
      new Promise<string>((resolve, reject) => {
        const tool = tools.get(name);
        const fail = () => reject(new DOMException('The call failed', 'UnknownError'));
        if (isOld) tool.signal.addEventListener('abort', fail);
        const answer = isOld ? tool.execute(input) : tool.execute(input, { signal });
        answer.then((value) => {
          resolve(typeof value === 'string' ? value : JSON.stringify(value));
        }, fail);
      }),
  };
}
