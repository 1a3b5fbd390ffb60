import { expect } from 'chai';
import { Subject } from 'rxjs';
import { appOf } from '../support/apps.js';
import { as, authenticate, exchange, modern, send, serve } from './support.js';

export const YES = { action: 'accept', content: {} };
export const WITH_TASKS = {
  'io.modelcontextprotocol/clientCapabilities': {
    elicitation: { form: {} },
    extensions: { 'io.modelcontextprotocol/tasks': {} },
  },
};

/** One replica, with an app of its own. `offersOf` gets its name. */
export async function startReplica(name, backplane, offersOf, options = {}) {
  const app = appOf(...offersOf(name));
  const stop$ = new Subject<void>();
  const { url, completed, subscription } = await serve(app, {
    authenticate,
    backplane,
    stop$,
    drainMs: 50,
    health: '/health',
    ...options,
  });
  const health = async () => (await send(new URL('/health', url))).status;
  const post = (method, params, token = 'ann', headers = {}) =>
    exchange(url, modern(method, params, { ...as(token), ...headers }));
  return {
    app,
    url,
    post,
    health,
    subscription,
    call: (name, params = {}, token?) => post('tools/call', { name, ...params }, token),
    task: (method, taskId, params = {}, token?) =>
      post(`tasks/${method}`, { taskId, ...params, _meta: WITH_TASKS }, token, {
        'mcp-name': taskId,
      }),
    stop: () => (stop$.next(), completed),
    async becomes(status) {
      while ((await health()) !== status);
    },
  };
}

export async function startReplicas(backplane, offersOf, options = {}) {
  const replicas = await Promise.all(
    ['a', 'b'].map((name) => startReplica(name, backplane, offersOf, options)),
  );
  for (const replica of replicas) await replica.becomes(200);
  return replicas;
}

/** Polls a task until it has this status. */
export async function taskWhen(replica, taskId, status) {
  for (;;) {
    const { result } = await replica.task('get', taskId);
    if (result?.status === status) return result;
    expect(result?.status ?? 'working', JSON.stringify(result)).to.be.oneOf([
      'working',
      'input_required',
    ]);
  }
}

export const answering = ({ requestState, inputRequests }) => ({
  requestState,
  inputResponses: { [Object.keys(inputRequests)[0]]: YES },
});
