import { inject } from '@angular/core';
import { Actions, createEffect, ofType, provideEffects } from '@ngrx/effects';
import { createAction, createReducer, on, props, provideStore, Store } from '@ngrx/store';
import { expect } from 'chai';
import { map, mergeMap, of, Subject, take } from 'rxjs';
import { action, awaitDispatch } from 'tesseron-rx';
import { expose } from 'tesseron-rx/angular';
import { failureOf } from '../support/apps.js';
import { startApplication } from './application.js';

const save = createAction('save', props());
const saved = createAction('saved', props());
const saveFailed = createAction('saveFailed', props());

async function startStore(reply$) {
  const effect = createEffect(() => inject(Actions).pipe(ofType(save), mergeMap(reply$)), {
    functional: true,
  });
  const notes = createReducer(
    [],
    on(saved, (notes, { text }) => [...notes, text]),
  );
  const { agent, inContext } = await startApplication({
    providers: [provideStore({ notes }), provideEffects({ effect })],
  });
  const handler = ({ text }) => {
    const store = inject(Store);
    const state = store.selectSignal(({ notes }) => notes);
    return awaitDispatch(inject(Actions), () => store.dispatch(save({ text })), {
      success: saved,
      failure: saveFailed,
    }).pipe(map(({ text }) => ({ text, notes: state() })));
  };
  inContext(() => expose(action({ name: 'save', handler })));
  return (text) => agent.call('save', { text });
}

describe('awaitDispatch, with NgRx', () => {
  it('hears an effect that replies at once, after the reducer has run', async () => {
    const call = await startStore(({ text }) => of(saved({ text })));
    expect(await call('a')).to.deep.equal({ text: 'a', notes: ['a'] });
  });

  it('fails with the error of a failure action', async () => {
    const call = await startStore(() => of(saveFailed({ error: new Error('No room') })));
    expect((await failureOf(call('a'))).message).to.equal('No room');
  });

  it("gives each call its own reply, and nobody a cancelled call's", async () => {
    const backend$ = new Subject();
    const call = await startStore(({ text }) =>
      backend$.pipe(
        take(1),
        map(() => saved({ text })),
      ),
    );
    const [cancelled, ...others] = ['a', 'b', 'c'].map(call);
    cancelled.cancel();
    for (let replies = 0; replies < 3; replies++) {
      backend$.next();
      await new Promise(setImmediate);
    }
    expect(await Promise.all(others)).to.deep.equal([
      { text: 'b', notes: ['a', 'b'] },
      { text: 'c', notes: ['a', 'b', 'c'] },
    ]);
  });
});
