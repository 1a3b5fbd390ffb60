import * as rxjs from 'rxjs';
import * as tesseron from 'tesseron-rx';
import { mountPanel } from 'tesseron-rx/panel';
import { publish } from 'tesseron-rx/webmcp';
import * as z from 'zod';
import { localHandle } from '../../lib/core/app/app.js';
import { ALL_CAPABILITIES as capabilities } from '../../lib/protocol/shapes.js';
import { offers } from './shop.js';

// Otherwise zod tries `eval`, which the page's policy reports.
z.config({ jitless: true });

const faults = [];
addEventListener('securitypolicyviolation', (event) => faults.push(event.violatedDirective));
addEventListener('error', (event) => faults.push(event.message));

const onError = (error) => faults.push(String(error));
const app = tesseron.createApp({ id: 'shop', name: 'Shop', onError });
app.register(...offers());

const state$ = new rxjs.BehaviorSubject<any>({ status: 'unclaimed', claimCode: 'K7QM-4X' });
const panel = mountPanel(app, { state$ });

const agent = { id: 'agent', name: 'Claude Code' };
const caller = {
  agent,
  capabilities,
  elicit$: () => rxjs.timer(60).pipe(rxjs.map(() => ({ action: 'accept' as const }))),
};

/** Calls an action as an agent would, and gives its last event. */
const call = (name, input = {}) =>
  rxjs.lastValueFrom(localHandle(app).call$({ name, input }, caller));

const claim = (more = {}) => state$.next({ status: 'claimed', agent, capabilities, ...more });

Object.assign(globalThis, {
  // tsx wraps the named functions that a spec sends to the page in this.
  __name: rxjs.identity,
  shop: { ...tesseron, publish, rxjs, mountPanel, app, state$, panel, caller, call, claim, faults },
});
