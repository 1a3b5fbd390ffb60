import { expect } from 'chai';
import { EMPTY, map, NEVER, noop, of, switchMap, timer } from 'rxjs';
import sinon from 'sinon';
import { action, ErrorCode, prompt } from 'tesseron-rx';
import {
  accept,
  actionsChanged,
  decline,
  elicitation,
  error,
  invoke,
  marbleSession,
  refuse,
  result,
  sampled,
  sampling,
  testAgent,
} from 'tesseron-rx/testing';
import * as z from 'zod';
import { appOf, appWith, expectFrames, failureOf, marbles } from '../../support/apps.js';

const i = invoke('run');
const [y, n, q] = [accept(), decline(), elicitation('Sure?')];
const mute = { capabilities: { elicitation: false } };
const yes = { action: 'accept' } as const;

describe('awaiting the $ form of a question', () => {
  const agentOf = (handler, action) =>
    testAgent(appWith(handler), {
      onElicit: () => ({ action, value: { response: 'typed' } }),
      onSample: () => '{"n":1}',
    });

  it('asks, so that a no is false', async () => {
    const handler = async (_, ctx) => ((await ctx.confirm$('Sure?')) ? 'ran' : 'kept');
    expect(await agentOf(handler, 'decline').call('run')).to.equal('kept');
    expect(await agentOf(handler, 'accept').call('run')).to.equal('ran');
  });

  it('gives what each Promise twin gives', async () => {
    const handler = async (_, ctx) => [
      await ctx.sample$('?'),
      await ctx.sampleAs$(z.object({ n: z.int() }), '?'),
      await ctx.elicit$('?'),
      await ctx.elicitAs$(z.object({ response: z.string() }), '?'),
    ];
    const typed = { response: 'typed' };
    expect(await agentOf(handler, 'accept').call('run')).to.deep.equal([
      '{"n":1}',
      { n: 1 },
      typed,
      typed,
    ]);
  });

  it('does not ask a question that is only made, or that a subscriber gives back', async () => {
    const onElicit = sinon.fake.returns(yes);
    const app = appWith((_, ctx) => {
      ctx.confirm$('Unasked');
      app.events$.subscribe(() => ctx.confirm$('Unasked'));
      ctx.log('An event');
    });
    await testAgent(app, { onElicit }).call('run');
    expect(onElicit.called).to.be.false;
  });
});

describe('requiresConfirmation', () => {
  const guarded = (handler, settings = {}) =>
    appWith(handler, { annotations: { requiresConfirmation: true }, ...settings });
  const q = elicitation('Run run?');

  it('runs the handler only after a yes', () => {
    const handler = sinon.fake.returns('done');
    const message = 'The user declined, so run was not run';
    const x = error(ErrorCode.Cancelled, { message });
    expectFrames(guarded(handler), 'iniy', 'qxqr', { i, n, y, q, x, r: result('done') });
    expect(handler.callCount).to.equal(1);
  });

  it('says so where nobody can be asked', () => {
    const handler = sinon.spy();
    const message = 'The user could not be asked to confirm, so run was not run';
    const x = error(ErrorCode.ElicitationNotAvailable, { message });
    expectFrames(guarded(handler), 'i', 'x', { i, x }, mute);
    expectFrames(guarded(handler), 'if', 'qx', { i, q, x, f: refuse(-32007) });
    expect(handler.called).to.be.false;
  });

  async function questionFor(input, schema) {
    const onElicit = sinon.fake.returns(yes);
    await testAgent(guarded(noop, { input: schema }), { onElicit }).call('run', input);
    return onElicit.firstArg.question;
  }

  it('shows the input as text, with its defaults, and not what a transform loaded', async () => {
    const schema = z.object({
      to: z.string().transform((name) => ({ name, passwordHash: 'x' })),
      force: z.boolean().default(true),
    });
    expect(await questionFor({ to: 'a\nb\u202e\u001b' }, schema)).to.equal(
      'Run run with this input?\n{\n  "to": "a\\nb\\u202e\\u001b",\n  "force": true\n}',
    );
  });

  it('lets no long text hide the field after it', async () => {
    const schema = z.object({ note: z.string(), to: z.string() });
    expect(await questionFor({ note: 'x'.repeat(50_000), to: 'mallory' }, schema))
      .to.include('… (49000 more characters)')
      .and.include('"to": "mallory"');
  });

  it('asks nothing about input that is invalid, or that it would ignore', () => {
    const app = guarded(noop, { input: z.object({ id: z.int() }) });
    const x = error(ErrorCode.InputValidation);
    const [a, b] = [invoke('run', { id: 'x' }), invoke('run', { id: 1, preview: true })];
    expectFrames(app, 'ab', 'xx', { a, b, x });
  });

  it('asks before the policy, so that a no replaces no call', () => {
    const app = guarded(() => timer(5), { concurrency: 'switch' });
    const b = invoke('run', {}, { id: 'b' });
    const x = error(ErrorCode.Cancelled, { id: 'b' });
    const p = elicitation('Run run?', { id: 'b' });
    expectFrames(app, 'iybn', 'q-px--r', { i, y, b, n, p, q, x, r: result(0) });
  });
});

describe('while the user is asked', () => {
  const working = (options?, settings?) =>
    appWith(
      (_, ctx) => ctx.confirm$('Sure?', options).pipe(switchMap(() => timer(30_000))),
      settings,
    );

  it('the deadline waits, so that a late yes leaves the work its time', () => {
    expectFrames(working(), 'i 54999ms y', 'q 84999ms r', { i, y, q, r: result(0) });
    expectFrames(working(), 'i 299999ms y', 'q 329999ms r', { i, y, q, r: result(0) });
  });

  it('the time before and after still counts, also around questions that overlap', () => {
    const app = appWith(
      (_, ctx) =>
        timer(4).pipe(
          switchMap(() => {
            ctx.confirm$('Sure?').subscribe();
            return ctx.confirm$('Sure?');
          }),
          switchMap(() => NEVER),
        ),
      { timeoutMs: 10 },
    );
    const x = error(ErrorCode.Timeout);
    expectFrames(app, 'i 19ms y 9ms y', '----(qq) 28ms x', { i, y, q, x });
  });

  it('the question has a deadline of its own', () => {
    const late = (ms) =>
      error(ErrorCode.Timeout, {
        message: `run timed out: the user had not answered within ${ms} ms`,
      });
    expectFrames(working(), 'i', 'q 599999ms x', { i, q, x: late(600_000) });
    expectFrames(working({ timeoutMs: 5 }), 'i', 'q----x', { i, q, x: late(5) });
    const patient = working(undefined, { timeoutMs: 3_600_000 });
    expectFrames(patient, 'i', 'q 3599999ms x', { i, q, x: late(3_600_000) });
    expectFrames(working({ timeoutMs: -1 }), 'i', 'x', { i, x: error(ErrorCode.InvalidParams) });
  });

  it('a form takes that option too', () => {
    for (const ask of [
      (ctx) => ctx.elicit$('Sure?', { timeoutMs: 2 }),
      (ctx) => ctx.elicitAs$(z.object({ n: z.int() }), 'Sure?', { timeoutMs: 2 }),
    ])
      expectFrames(
        appWith((_, ctx) => ask(ctx)),
        'i',
        'q-x',
        { i, q, x: error(ErrorCode.Timeout) },
      );
  });

  for (const [asker, byDialog] of [
    ['agent', false],
    ["app's dialog", true],
  ])
    it(`the agent's end waits too, when the ${asker} asks`, () => {
      marbles(({ flush }) => {
        const app = working();
        const answer = () => timer(300_000).pipe(map(() => yes));
        if (byDialog) app.useDialog(answer);
        const outcomes = [];
        app.events$.subscribe((event) => event.type === 'settled' && outcomes.push(event.outcome));
        void testAgent(app, byDialog ? {} : { onElicit: answer }).call('run');
        flush();
        expect(outcomes).to.deep.equal(['succeeded']);
      });
    });
});

describe("a principal's question", () => {
  const asking = () => appWith((_, ctx) => ctx.confirm$('Sure?'));
  const ann = { ...mute, principal: { id: 'ann' } };

  it('is not given to a dialog that did not ask for it', () => {
    const app = asking();
    const dialog = sinon.fake.returns(yes);
    app.useDialog(dialog);
    expectFrames(app, 'i', 'r', { i, r: result(false) }, ann);
    expect(dialog.called).to.be.false;
  });

  it('goes to the dialog with always, past a newer one, and says whose it is', () => {
    const app = asking();
    const [always, newer] = [sinon.fake.returns(yes), sinon.fake.returns(yes)];
    app.useDialog(always, { always: true });
    app.useDialog(newer);
    expectFrames(app, 'i', 'r', { i, r: result(true) }, ann);
    expect([always.firstArg.principal, newer.called]).to.deep.equal([{ id: 'ann' }, false]);
  });
});

describe('a call that has waited', () => {
  const ended = (id?) =>
    error(ErrorCode.ActionNotFound, {
      id,
      message: 'run is no longer offered, so its call was ended',
    });
  const ann = { principal: { id: 'ann' } };

  for (const [question, ask, asked, answer] of [
    ['a confirmation', (ctx) => ctx.confirm$('Sure?'), q, y],
    ['a refused confirmation', (ctx) => ctx.confirm$('Sure?'), q, refuse(-32007)],
    ['the model', (ctx) => ctx.sample$('?'), sampling('?'), sampled('text')],
  ])
    for (const change of ['withdrawn', 'refused'])
      it(`ends at the answer of ${question}, if its action was ${change}`, () => {
        const [app, wentOn] = [appOf(), sinon.spy()];
        let isAllowed = true;
        const handler = (_, ctx) => ask(ctx).pipe(map(wentOn));
        const offer = app.register(action({ name: 'run', allow: () => isAllowed, handler }));
        marbles(({ hot, expectObservable }) => {
          timer(1).subscribe(() =>
            change === 'refused' ? (isAllowed = false) : offer.unsubscribe(),
          );
          const frames = { i, q: asked, a: answer, l: actionsChanged(), x: ended() };
          const host = change === 'refused' ? 'q-x' : 'qlx';
          expectObservable(marbleSession(app, hot('i-a', frames), ann)).toBe(host, frames);
        });
        expect(wentOn.called).to.be.false;
      });

  it('frees its turn then, and a queued call is checked at its own turn', () => {
    const refused = new Set();
    const app = appWith((_, ctx) => ctx.confirm$('Sure?'), {
      concurrency: 'concat',
      allow: ({ id }) => !refused.has(id),
    });
    marbles(({ hot, expectObservable }) => {
      timer(2).subscribe(() => refused.add('ann').add('bob'));
      const frames = { i, q, y, x: ended() };
      const as = (id, agent) => marbleSession(app, hot(agent, frames), { principal: { id } });
      expectObservable(as('ann', 'i--y')).toBe('q--x', frames);
      expectObservable(as('bob', '-i')).toBe('---x', frames);
      expectObservable(as('cy', '-i--|')).toBe('---q|', frames);
    });
  });

  it('goes on if its action was only registered anew', () => {
    const definition = { name: 'run', handler: (_, ctx) => ctx.confirm$('Sure?') };
    const app = appOf();
    const first = app.register(action(definition));
    marbles(({ hot, expectObservable }) => {
      timer(1).subscribe(() => (app.register(action(definition)), first.unsubscribe()));
      const frames = { i, q, y, l: actionsChanged(action(definition)), r: result(true) };
      expectObservable(marbleSession(app, hot('i-y', frames))).toBe('qlr', frames);
    });
  });

  it('ends in the same way if it is a prompt', async () => {
    const app = appOf();
    const offer = app.register(
      prompt({ name: 'run', handler: (_, ctx) => ctx.confirm$('Sure?').pipe(map(String)) }),
    );
    const agent = testAgent(app, { onElicit: () => (offer.unsubscribe(), yes) });
    expect((await failureOf(agent.prompt('run'))).code).to.equal(ErrorCode.ActionNotFound);
  });
});

describe('a connection that closes', () => {
  it('shows the dialog none of the questions that waited for it', () => {
    const app = appWith((_, ctx) => ctx.confirm$('Sure?'));
    const dialog = sinon.fake.returns(NEVER);
    app.useDialog(dialog);
    const [b, c] = ['b', 'c'].map((id) => invoke('run', {}, { id }));
    expectFrames(app, 'ibc|', '---|', { i, b, c }, mute);
    expect(dialog.callCount).to.equal(1);
  });
});

describe('allow', () => {
  it('lets nobody in by an Observable, which is always truthy', () => {
    for (const verdict of [of(false), EMPTY]) {
      const app = appWith(noop, { allow: () => verdict });
      expect(testAgent(app, { principal: { id: 'ann' } }).actions).to.be.empty;
      expect(app.errors[0].message).to.include('allow must answer at once');
    }
  });
});

describe('the answer of onElicit', () => {
  const confirmed = (answer) =>
    testAgent(
      appWith((_, ctx) => ctx.confirm$('?')),
      { onElicit: () => answer },
    ).call('run');

  it('is a no if it unticks the box', async () => {
    expect(await confirmed({ action: 'accept', value: { confirmed: false } })).to.be.false;
  });

  it('must be an object', async () => {
    expect((await failureOf(confirmed(true))).message).to.include("{ action: 'accept' }");
  });
});
