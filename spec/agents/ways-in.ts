import { firstValueFrom, ReplaySubject } from 'rxjs';
import { serveHttp } from '../../dist/mcp/index.js';
import { listen } from '../../dist/node/index.js';
import { shopApp } from './app.js';
import { converse } from './conversation.js';
import { DOCUMENTED_URL, settingsOf } from './settings.js';

/** An agent that has claimed the shop. `run` calls an action as that agent's model would. */
export async function throughGateway(program) {
  const model = await converse(program, settingsOf(program).gateway);
  const state$ = new ReplaySubject<any>(1);
  model.lifetime.add(listen(shopApp(), { manifestDir: model.manifestDir }).subscribe(state$));
  await model.started();
  const firstRequest = model.request;
  const { claimCode } = await firstValueFrom(state$);
  const claim = await model.call('tesseron__claim_session', { code: claimCode });
  return {
    model,
    claim,
    firstRequest,
    requestAfterClaim: model.request,
    run: (action, args = {}) =>
      program.refreshesTools
        ? model.call(`shop__${action}`, args)
        : model.call('tesseron__invoke_action', { app_id: 'shop', action, args }),
  };
}

/** An agent that reaches the shop's own server with a bearer token. */
export async function overHttp(program) {
  const token = 'dummy-token';
  const authenticate = ({ headers }) =>
    headers.get('authorization') === `Bearer ${token}` ? { id: 'user-1' } : undefined;
  const served$ = new ReplaySubject<any>(1);
  const serving = serveHttp(shopApp(), { port: 0, authenticate }).subscribe(served$);
  const { url } = await firstValueFrom(served$);
  const settings = settingsOf(program).http.replace(DOCUMENTED_URL, url);
  const model = await converse(program, settings, { TESSERON_TOKEN: token });
  model.lifetime.add(serving);
  await model.started();
  return { model, run: model.call };
}
