import { expect } from 'chai';
import { applyMiddleware, legacy_createStore } from 'redux';
import { createEpicMiddleware, ofType } from 'redux-observable';
import {
  BehaviorSubject,
  concatMap,
  EMPTY,
  exhaustMap,
  firstValueFrom,
  map,
  mergeMap,
  of,
  Subject,
  timer,
} from 'rxjs';
import sinon from 'sinon';
import { awaitDispatch, ErrorCode, TesseronError } from 'tesseron-rx';
import { cancel, error, invoke, result, testAgent } from 'tesseron-rx/testing';
import { appWith, boom, expectFrames, failureOf, marbles } from '../support/apps.js';
import { fakeClock } from '../support/cleanup.js';

const saved = { type: 'saved' };
const loaded = { type: 'loaded' };
const failed = { type: 'failed' };
const actions = {
  a: { ...saved, id: 1 },
  b: { ...saved, id: 2 },
  l: loaded,
  f: { ...failed, error: 'No room' },
  x: { type: 'other' },
};

const cannotTell = (why) =>
  new TesseronError(
    ErrorCode.HandlerError,
    `awaitDispatch cannot tell which reply is this call's: ${why}. Put an id in the actions, and give awaitDispatch a match.`,
  );

/** Each call is its options, when it subscribes, when it should dispatch, and what it should give. */
function expectCalls(store, ...calls) {
  marbles(({ hot, expectObservable }) => {
    const actions$ = hot(store, actions);
    for (const [options, subscription, dispatches, replies] of calls) {
      const dispatches$ = new Subject();
      expectObservable(dispatches$).toBe(dispatches);
      expectObservable(
        awaitDispatch(actions$, () => dispatches$.next('d'), options),
        subscription,
      ).toBe(replies, actions, 'No room');
    }
  });
}

/** The outcome of one dispatch, to a store that replies at once. */
function replyAtOnce(reply, options) {
  const actions$ = new Subject();
  return firstValueFrom(awaitDispatch(actions$, () => actions$.next(reply), options));
}

describe('awaitDispatch', () => {
  const save = { success: saved, failure: failed, toError: ({ error }) => error };

  it('dispatches on subscription, and gives the first success', () => {
    marbles(({ hot, expectObservable }) => {
      const reply$ = awaitDispatch(hot('a--x-b-a', actions), () => {}, save);
      expectObservable(reply$, '-^').toBe('-----(b|)', actions);
    });
  });

  it('stops watching a store that it has not been used with for five minutes', () => {
    marbles(({ hot, expectObservable, expectSubscriptions }) => {
      const actions$ = hot('-a 300s x', actions);
      expectObservable(awaitDispatch(actions$, () => {}, save)).toBe('-(a|)', actions);
      expectSubscriptions(actions$.subscriptions).toBe(['^!', '^- 300s !']);
    });
  });

  it('hears an effect that replies at once', async () => {
    expect(await replyAtOnce(actions.a, save)).to.equal(actions.a);
  });

  it('does not take what a subject replays for the reply', async () => {
    const actions$ = new BehaviorSubject(actions.a);
    const reply$ = awaitDispatch(actions$, () => actions$.next(actions.b), save);
    expect(await firstValueFrom(reply$)).to.equal(actions.b);
  });

  it('knows a reply by a type, a predicate or a list, and never calls a creator', async () => {
    const creator = Object.assign(boom.bind(null), saved);
    for (const success of [creator, ({ id }) => id === 1, [loaded, creator]])
      expect(await replyAtOnce(actions.a, { success })).to.equal(actions.a);
  });

  it('fails if the actions end, and does not dispatch if they have', async () => {
    const dispatch = sinon.spy();
    const { message } = await failureOf(firstValueFrom(awaitDispatch(EMPTY, dispatch, save)));
    expect([message, dispatch.called]).to.deep.equal([
      "The store's actions ended before a reply came",
      false,
    ]);
  });

  it('refuses options that could never work', () => {
    for (const [options, message] of [
      [{}, 'success must be an action creator'],
      [{ success: 'saved' }, 'success must be an action creator'],
      [{ success: [] }, 'success must not be an empty list'],
      [{ success: saved, failure: [undefined] }, 'failure must be an action creator'],
      [{ success: saved, lateReplyMs: NaN }, 'lateReplyMs must be a number'],
    ])
      expect(() => awaitDispatch(EMPTY, boom, options)).to.throw(TypeError, message);
  });

  describe('on a failure action', () => {
    const errorOf = (fields) =>
      failureOf(replyAtOnce({ ...failed, ...fields }, { success: () => true, failure: failed }));

    it('fails with the error that it carries', async () => {
      const cause = new Error('No room');
      for (const fields of [
        { error: cause },
        { error: true, payload: cause },
        { payload: { error: cause } },
      ])
        expect(await errorOf(fields)).to.equal(cause);
    });

    it('fails with its text, or else its type', async () => {
      for (const field of ['error', 'payload', 'message', 'reason'])
        expect((await errorOf({ [field]: 'No room' })).message).to.equal('No room');
      expect((await errorOf({ payload: { id: 1 }, error: null })).message).to.equal('failed');
    });
  });

  // prettier-ignore
  describe('with match', () => {
    const saveOf = (id) => ({ ...save, match: (reply) => reply.id === id });

    it('runs side by side, and gives each its own reply', () => {
      expectCalls(        '---f-b-a',
        [saveOf(1), '-^', '-d', '-------(a|)'],
        [saveOf(2), '-^', '-d', '-----(b|)'],
      );
    });

    it('stops listening at a cancel', () => {
      marbles(({ hot, expectObservable, expectSubscriptions }) => {
        const actions$ = hot('-');
        expectObservable(awaitDispatch(actions$, () => {}, saveOf(1)), '^-!').toBe('');
        expectSubscriptions(actions$.subscriptions).toBe(['^-!', '^-!']);
      });
    });
  });

  // prettier-ignore
  describe('without match', () => {
    it('takes turns, after a failure too', () => {
      expectCalls('---a-f-b',
        [save, '-^', '-d',     '---(a|)'],
        [save, '-^', '---d',   '-----#'],
        [save, '-^', '-----d', '-------(b|)'],
      );
    });

    it('does not wait for a dispatch that awaits another success', () => {
      expectCalls('---l-a',
        [save,                '-^', '-d', '-----(a|)'],
        [{ success: loaded }, '-^', '-d', '---(l|)'],
      );
    });

    it('does not wait for another store', async () => {
      const waiting = awaitDispatch(new Subject(), () => {}, { ...save, lateReplyMs: 0 }).subscribe();
      expect(await replyAtOnce(actions.a, save)).to.equal(actions.a);
      waiting.unsubscribe();
    });

    it('takes turns among lists that overlap, in whatever order they are written', () => {
      expectCalls('---a-l-b',
        [save,                                '-^', '-d',     '---(a|)'],
        [{ success: [saved, loaded, saved] }, '-^', '---d',   '-----(l|)'],
        [{ success: [loaded, saved] },        '-^', '-----d', '-------(b|)'],
      );
    });

    it('has one queue for all predicates', () => {
      expectCalls('---a-b',
        [{ success: ({ id }) => id > 0 }, '-^', '-d',   '---(a|)'],
        [{ success: ({ id }) => id < 9 }, '-^', '---d', '-----(b|)'],
      );
    });

    for (const late of ['a', 'f'])
      it(`keeps a cancelled call's late ${actions[late].type} from the next call`, () => {
        expectCalls(`-----${late}-b`,
          [save, '-^!',  '-d',     ''],
          [save, '---^', '-----d', '-------(b|)'],
        );
      });

    it('waits 5 s for a late reply, or lateReplyMs, and then fails and dispatches nothing', () => {
      const unsure = cannotTell('an earlier request has had no reply yet, so nothing was dispatched');
      marbles(({ hot, expectObservable }) => {
        const actions$ = hot('6s a-b', actions);
        const call$ = (dispatch, options?) => awaitDispatch(actions$, dispatch, { ...save, ...options });
        expectObservable(call$(() => {}),              '^!').toBe('');
        expectObservable(call$(boom),                  '--^').toBe('5002ms #', null, unsure);
        expectObservable(call$(boom, { lateReplyMs: 10 }), '--^').toBe('5012ms #', null, unsure);
        expectObservable(call$(() => {}),              '--^').toBe('6002ms (b|)', actions);
      });
    });

    it('leaves no timer behind once the exchange has ended', async () => {
      const clock = fakeClock();
      const actions$ = new Subject();
      const ignoring = { error: () => {} };
      for (const dispatch of [() => actions$.next(saved), () => actions$.next(failed), boom])
        awaitDispatch(actions$, dispatch, save).subscribe(ignoring);
      await replyAtOnce(saved, save);
      expect(clock.countTimers()).to.equal(0);
    });

    it('never dispatches a call that was cancelled while it waited', () => {
      expectCalls('-----a-b',
        [save, '-^',   '-d',     '-----(a|)'],
        [save, '-^-!', '',       ''],
        [save, '-^',   '-----d', '-------(b|)'],
      );
    });

    it('passes the turn on when a dispatch throws', async () => {
      const actions$ = new Subject();
      const { message } = await failureOf(firstValueFrom(awaitDispatch(actions$, boom, save)));
      const next = sinon.spy();
      awaitDispatch(actions$, next, save).subscribe();
      expect([message, next.called]).to.deep.equal(['boom', true]);
    });

    it('works through a long queue of instant replies', async () => {
      const actions$ = new Subject();
      const ids = [];
      awaitDispatch(actions$, () => {}, save).subscribe();
      for (let id = 0; id < 5000; id++)
        awaitDispatch(actions$, () => actions$.next({ ...saved, id }), save)
          .subscribe((reply) => ids.push(reply.id));
      actions$.next(saved);
      await new Promise(setImmediate);
      expect(ids).to.deep.equal([...Array(5000).keys()]);
    });
  });

  // prettier-ignore
  describe("without match, beside the user's own requests", () => {
    const inDoubt = cannotTell("another request was open, and this call's may still succeed");

    /** Each call is its text, when it subscribes, and what it should give. A save takes 4 ms. */
    function expectReplies({ flatten, replyTo, user, lateReplyMs = 4 }, ...calls) {
      marbles(({ hot, expectObservable }) => {
        const actions$ = new Subject<any>();
        const saving$ = ({ text }) => timer(4).pipe(map(() => replyTo(text)));
        actions$.pipe(ofType('save'), flatten(saving$)).subscribe(actions$);
        hot(user).subscribe(() => actions$.next({ type: 'save', text: 'by hand' }));
        for (const [text, subscription, replies] of calls) {
          const reply$ = awaitDispatch(actions$, () => actions$.next({ type: 'save', text }), { ...save, lateReplyMs });
          expectObservable(reply$, subscription).toBe(replies, { r: replyTo(text) }, inDoubt);
        }
      });
    }
    const byId = (text) => ({ ...saved, noteId: `id of ${text}` });
    const echo = (text) => ({ ...saved, note: { id: 1, text } });

    it('waits for the reply to a request that the user made first', () => {
      expectReplies({ flatten: concatMap, replyTo: byId, user: '------u' },
        ['a', '^',        '----(r|)'],
        ['b', '-------^', '--------------(r|)'],
      );
    });

    it('fails, and names match, if the user makes one meanwhile, and recovers afterwards', () => {
      expectReplies({ flatten: mergeMap, replyTo: byId, user: '-u' },
        ['a', '^',  '----#'],
        ['b', '-^', '---------(r|)'],
      );
    });

    it('fails at its first use if the reply speaks of something else than the request', () => {
      expectReplies({ flatten: concatMap, replyTo: echo, user: 'u' }, ['a', '-^', '----#']);
    });

    it('fails at its first use if a second reply follows one that repeats nothing of the request', () => {
      expectReplies({ flatten: concatMap, replyTo: byId, user: 'u', lateReplyMs: 10 },
        ['a', '-^',  '--------#'],
        ['b', '--^', '------------(r|)'],
      );
    });

    it('holds such a reply back for lateReplyMs at its first use, and only then', () => {
      expectReplies({ flatten: concatMap, replyTo: byId, user: '-', lateReplyMs: 10 },
        ['a', '^',        '10ms (r|)'],
        ['b', '600s ^',   '600s 4ms (r|)'],
      );
      expectReplies({ flatten: concatMap, replyTo: echo, user: '-', lateReplyMs: 10 }, ['a', '^', '----(r|)']);
    });

    it('serves two calls through an exhaustMap effect', () => {
      expectReplies({ flatten: exhaustMap, replyTo: echo, user: '-' },
        ['a', '^', '----(r|)'],
        ['b', '^', '--------(r|)'],
      );
    });
  });

  describe('with redux-observable', () => {
    function appWithEpic(reply$) {
      const epics = createEpicMiddleware();
      const store = legacy_createStore(
        (notes = [], action) => (action.type === 'saved' ? [...notes, action.text] : notes),
        applyMiddleware(epics),
      );
      let actions$;
      epics.run((action$) => (actions$ = action$).pipe(ofType('save'), mergeMap(reply$)));
      return appWith(({ text }) =>
        awaitDispatch(actions$, () => store.dispatch({ type: 'save', text }), {
          success: saved,
          failure: failed,
        }).pipe(map(({ text }) => ({ text, notes: store.getState() }))),
      );
    }

    it('answers once the reducer has run, and fails with the failure', async () => {
      const agent = testAgent(appWithEpic(({ text }) => of(text ? { ...saved, text } : actions.f)));
      expect(await agent.call('run', { text: 'a' })).to.deep.equal({ text: 'a', notes: ['a'] });
      expect(await failureOf(agent.call('run', { text: '' }))).to.include({
        code: ErrorCode.HandlerError,
        message: 'No room',
      });
    });

    it('answers the call after a cancelled one with its own reply', () => {
      const app = appWithEpic(({ text }) => timer(5).pipe(map(() => ({ ...saved, text }))));
      expectFrames(app, 'acb', '-x--------r', {
        a: invoke('run', { text: 'a' }),
        c: cancel(),
        b: invoke('run', { text: 'b' }),
        x: error(ErrorCode.Cancelled),
        r: result({ text: 'b', notes: ['a', 'b'] }),
      });
    });
  });
});
