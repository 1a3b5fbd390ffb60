import { firstValueFrom, NEVER, Subject, throwError, timer, map } from 'rxjs';
import { TesseronError } from 'tesseron-rx';
import { testAgent } from 'tesseron-rx/testing';
import { until } from '../../support/apps.js';
import { AWKWARD } from './shop.js';

/** What agents do at the shop, in real time. `suffix` picks the twin of each action. */
export async function visit(app, suffix = '') {
  const call = (agent, name, input?) => agent.call(name + suffix, input);
  const once = (name, options = {}, input?) =>
    Promise.allSettled([call(testAgent(app, options), name, input)]);
  const answering = (answer) => ({ onElicit: () => answer, onSample: () => answer });
  const agent = testAgent(app);

  await once('add', {}, { item: `tea${suffix}` });
  await agent.read('items');
  await once('ship', {}, { orders: 2 });
  await once('chatter');
  await once('refund', answering(timer(30).pipe(map(() => ({ action: 'accept' })))));
  await once('refund', answering({ action: 'decline' }));
  await once('wrap', answering({ action: 'accept', value: { 'with.1': true } }));
  await once('describe', answering('A fine tea'));
  await once('describe', answering(throwError(() => new TesseronError(-32603, 'No model'))));
  await once('compare', {
    onSample: ({ prompt }) => timer(prompt === 'First' ? 20 : 5).pipe(map(() => prompt.length)),
  });
  for (const name of ['fail', 'crash', 'hang', 'login', 'unlock']) await once(name);
  await once('whoami', {
    principal: { id: 'ada', scopes: ['read'] },
    agent: { id: 'x', name: AWKWARD },
  });
  await once('echo', {}, { [AWKWARD]: AWKWARD, ['__proto__']: { value: 'assert' } });

  const cancelled = call(agent, 'ship', { orders: 50 });
  await firstValueFrom(cancelled.progress$);
  cancelled.cancel();

  const replaced = call(agent, 'search', { text: 'te' });
  await firstValueFrom(timer(10));
  await Promise.allSettled([replaced, call(agent, 'search', { text: 'tea' })]);

  // One agent leaves while it is asked, and another goes on.
  const answer$ = new Subject();
  const [leaving, staying] = [testAgent(app, answering(NEVER)), testAgent(app, answering(answer$))];
  const calls = [];
  for (const asked of [leaving, staying]) {
    const question = until(app.trace$, ({ type }) => type === 'question');
    calls.push(call(asked, 'refund'));
    await question;
  }
  leaving.close();
  await agent.read('items');
  answer$.next({ action: 'accept' });
  await Promise.allSettled(calls);
}
