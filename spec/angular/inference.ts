// Compiled, never run.
import type { HttpClient } from '@angular/common/http';
import { FormControl, FormGroup } from '@angular/forms';
import type { Actions } from '@ngrx/effects';
import { createAction, props } from '@ngrx/store';
import { noop, type Observable } from 'rxjs';
import { action, awaitDispatch, type ActionContext } from 'tesseron-rx';
import { fillForm, trackHttp } from 'tesseron-rx/angular';

type Same<A, B> = [A, B, 0 extends 1 & A ? 'any' : 'typed'] extends [B, A, 'typed'] ? true : false;
declare const emitted: <T>(source$: Observable<T>) => {
  is<Expected>(same: Same<T, Expected>): void;
};

declare const http: HttpClient;
declare const ctx: ActionContext;
const events = { observe: 'events' } as const;
emitted(http.get<{ id: number }>('/', events).pipe(trackHttp(ctx))).is<{ id: number }>(true);
action({ name: 'untyped', handler: (_, ctx) => http.get('/', events).pipe(trackHttp(ctx)) });

const form = new FormGroup({ count: new FormControl(1, { nonNullable: true }) });
emitted(fillForm(form, {})).is<{ count?: number }>(true);

declare const actions$: Actions;
const saved = createAction('saved', props<{ id: number }>());
const merged = createAction('merged', props<{ id: number; into: number }>());
const failed = createAction('failed', props<{ why: string }>());
emitted(
  awaitDispatch(actions$, noop, {
    success: [saved, merged],
    failure: failed,
    toError: ({ why }) => new Error(why),
  }),
).is<ReturnType<typeof saved | typeof merged>>(true);
awaitDispatch(actions$, noop, { success: saved, match: ({ id }) => id === 1 });
awaitDispatch(actions$, noop, { success: saved, failure: [failed, ({ type }) => type === 'x'] });

type Found = { type: 'found'; count: number };
declare const union$: Observable<Found | { type: 'lost' }>;
emitted(awaitDispatch(union$, noop, { success: { type: 'found' } })).is<Found>(true);
emitted(
  awaitDispatch(union$, noop, {
    success: (reply): reply is Found => reply.type === 'found',
    failure: ({ type }) => type === 'lost',
  }),
).is<Found>(true);
