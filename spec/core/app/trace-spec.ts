import { expect } from 'chai';
import { filter, NEVER, Subject, tap } from 'rxjs';
import { prompt, resource } from 'tesseron-rx';
import { invoke, marbleSession, read, sampled, testAgent } from 'tesseron-rx/testing';
import { localHandle } from '../../../lib/core/app/app.js';
import { traced } from '../../../lib/core/app/trace.js';
import { appOf, appWith, failureOf, marbles } from '../../support/apps.js';

function entriesOf(app) {
  const entries = [];
  app.trace$.subscribe((entry) => entries.push(entry));
  return entries;
}

describe('app.trace$', () => {
  it('tells of a call, its question and a read, and of a principal only its id and scopes', () => {
    marbles(({ hot, expectObservable }) => {
      const app = appWith((_, ctx) => ctx.sample$('?').pipe(tap(() => ctx.log('hi'))));
      app.register(resource({ name: 'n', read: () => 7 }));
      const [agent, principal] = [
        { id: 'a', name: 'A' },
        { id: 'me', scopes: ['x'] },
      ];
      const agent$ = hot('-i-a----r', { i: invoke('run'), a: sampled('yes'), r: read('n') });
      marbleSession(app, agent$, {
        agent,
        principal: { ...principal, token: 'secret' } as any,
      }).subscribe();
      const entry = (at, detail) => ({ at, appId: 'test', principal, ...detail });
      const [call, question] = [
        { actionName: 'run', invocationId: '1' },
        { invocationId: '1', questionId: '1.1' },
      ];
      const request = { invocationId: '1', prompt: '?' };
      for (const [at, detail] of [
        [1, { type: 'started', ...call, input: {}, agent }],
        [1, { type: 'question', ...question, kind: 'sample', request }],
        [3, { type: 'answer', ...question, answer: 'yes' }],
        [3, { type: 'log', ...call, level: 'info', message: 'hi' }],
        [3, { type: 'settled', ...call, outcome: 'succeeded', output: 'yes', durationMs: 2 }],
        [8, { type: 'read', resourceName: 'n', value: 7 }],
      ] as any)
        expectObservable(app.trace$.pipe(filter(({ type }) => type === detail.type))).toBe(
          `${at}ms e`,
          { e: entry(at, detail) },
        );
    });
  });

  it('has what was thrown, which events$ has not, and calls of actions that do not exist', async () => {
    const thrown = new Error('No');
    const app = appWith(() => Promise.reject(thrown));
    const [entries, events] = [entriesOf(app), []];
    app.events$.subscribe((event) => events.push(event));
    for (const name of ['run', 'none']) await failureOf(testAgent(app).call(name));
    expect(entries.map(({ actionName }) => actionName)).to.deep.equal([
      'run',
      'run',
      'none',
      'none',
    ]);
    expect(entries[1].thrown).to.equal(thrown);
    expect(events).to.have.length(2);
    expect(events[1]).to.have.all.keys(
      'actionName',
      'invocationId',
      'type',
      'durationMs',
      'outcome',
      'error',
    );
  });

  it('tells a prompt from an action', async () => {
    const app = appOf(prompt({ name: 'review', handler: () => 'text' }));
    const entries = entriesOf(app);
    await testAgent(app).prompt('review');
    expect(entries.map(({ actionName }) => actionName)).to.deep.equal(
      Array(2).fill('prompt:review'),
    );
  });

  it('ends a call whose caller has left', () => {
    const app = appWith(() => NEVER);
    const entries = entriesOf(app);
    localHandle(app)
      .call$({ name: 'run' }, { agent: {}, capabilities: {} } as any)
      .subscribe()
      .unsubscribe();
    expect(entries.map(({ outcome }) => outcome)).to.deep.equal([undefined, 'cancelled']);
  });

  it('adds nothing to a call while nobody listens', () => {
    const handle: any = { call$: () => NEVER };
    expect(traced(handle, new Subject()).call$({ name: 'run' }, {} as any)).to.equal(NEVER);
  });
});
