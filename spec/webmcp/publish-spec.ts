import { expect } from 'chai';
import {
  BehaviorSubject,
  finalize,
  firstValueFrom,
  lastValueFrom,
  map,
  NEVER,
  Subject,
  toArray,
} from 'rxjs';
import sinon from 'sinon';
import { action, resource, TesseronError } from 'tesseron-rx';
import { publish } from 'tesseron-rx/webmcp';
import * as z from 'zod';
import { appOf, appWith, boom, until, validator } from '../support/apps.js';
import { owned } from '../support/cleanup.js';
import { importDoc } from '../support/doc-code.js';
import { fakeBrowser, SHAPES } from './fake-browser.js';

const named = (name, settings = {}) => action({ name, handler: () => name, ...settings });
/** Timers of one delay fire in order, so this follows all that is due already. */
const nextTask = () => new Promise((resolve) => setTimeout(resolve));

async function published(app, options?) {
  const state$ = new Subject();
  const state = firstValueFrom(state$);
  const subscription = owned(publish(app, options).subscribe(state$));
  expect(await state).to.deep.equal({ status: 'published' });
  return subscription;
}

describe('publish', () => {
  it('emits unsupported, and completes, where there is no WebMCP', async () => {
    expect(await lastValueFrom(publish(appOf(named('a'))).pipe(toArray()))).to.deep.equal([
      { status: 'unsupported' },
    ]);
  });

  it('emits unsupported where a permissions policy refuses every tool', async () => {
    fakeBrowser(SHAPES[1]);
    (document as any).modelContext.registerTool = () =>
      Promise.reject(new DOMException('Denied', 'NotAllowedError'));
    expect(await lastValueFrom(publish(appOf(named('a'))).pipe(toArray()))).to.deep.equal([
      { status: 'unsupported' },
    ]);
  });

  it('refuses a prefix that no tool could have', () => {
    expect(() => publish(appOf(), { prefix: 'my shop' })).to.throw(TypeError, 'prefix must match');
  });

  it('names an unknown option to onError, and still publishes', async () => {
    fakeBrowser(SHAPES[1]);
    const app = appOf(named('a'));
    await published(app, { prefx: 'shop_' });
    expect(app.errors.join()).to.include('publish(): ignored the unknown option "prefx"');
  });

  it('cancels a call that its caller aborts, and starts none that is aborted', async () => {
    const browser = fakeBrowser(SHAPES[1]);
    const stopped = sinon.spy();
    const handler = sinon.spy(() => NEVER.pipe(finalize(stopped)));
    const app = appWith(handler);
    app.register(resource({ name: 'slow', read: () => NEVER }));
    await published(app);
    const abort = new AbortController();
    const calls = [
      browser.call('run', {}, abort.signal),
      browser.call('read_resource', { name: 'slow' }, abort.signal),
    ];
    abort.abort();
    calls.push(browser.call('run', {}, abort.signal));
    for (const answer of await Promise.all(calls)) expect(answer).to.include('Cancelled (-32001)');
    expect([handler.callCount, stopped.callCount]).to.deep.equal([1, 1]);
  });

  it('ends open calls as closed when it is unsubscribed', async () => {
    const browser = fakeBrowser(SHAPES[1]);
    const app = appWith(() => NEVER);
    app.register(resource({ name: 'slow', read: () => NEVER }));
    const subscription = await published(app);
    const settled = until(app.events$, ({ type }) => type === 'settled');
    const calls = [browser.call('run'), browser.call('read_resource', { name: 'slow' })];
    subscription.unsubscribe();
    expect((await settled).outcome).to.equal('closed');
    for (const answer of await Promise.all(calls)) expect(answer).to.include('-32010');
  });

  it('runs the example of its page', async () => {
    const browser = fakeBrowser(SHAPES[1]);
    owned((await importDoc('webmcp/counter')).subscription);
    expect(await browser.call('add', { by: '2' })).to.equal('{"count":2}');
    expect(await browser.call('read_resource', { name: 'count' })).to.equal('2');
  });

  for (const shape of SHAPES) {
    describe(`as in ${shape}`, () => {
      let browser;
      beforeEach(() => void (browser = fakeBrowser(shape)));

      it('lists each action, with its published schema and its hints', async () => {
        const input = z.object({ $top: z.int() });
        const app = appOf(
          named('find', { description: 'Finds', input, annotations: { readOnly: true } }),
          named('wipe', { annotations: { destructive: true } }),
        );
        await published(app, { prefix: 'shop_' });
        expect(browser.names()).to.deep.equal(['shop_find', 'shop_wipe']);
        expect(browser.tools.get('shop_find')).to.deep.include({
          description: 'Finds',
          inputSchema: {
            type: 'object',
            properties: { top: { type: 'integer' } },
            required: ['top'],
          },
          annotations: { readOnlyHint: true },
        });
        expect(browser.tools.get('shop_wipe')).to.deep.include({
          description: 'wipe',
          annotations: { readOnlyHint: false, consequentialHint: true },
        });
        expect(await browser.call('shop_wipe')).to.equal('wipe');
      });

      it('repairs input, runs middleware, and tells events$', async () => {
        const app = appWith(({ $n }) => $n + 1, { input: z.object({ $n: z.number() }) });
        app.use((_, next) => next().pipe(map((n) => n * 10)));
        const events = [];
        app.events$.subscribe((event) => events.push(event));
        await published(app);
        expect(await browser.call('run', { n: '1' })).to.equal('20');
        expect(events.map(({ type }) => type)).to.deep.equal(['started', 'settled']);
        expect(events[0].agent.id).to.equal('webmcp');
        expect(JSON.parse(await browser.call('run', { n: 1, m: 2 }))).to.deep.equal({
          result: 20,
          'tesseron/note': "These arguments are not in the tool's schema, and were ignored: m",
        });
      });

      it('gives outputs that the browser would garble as what they are', async () => {
        const outputs = [undefined, '', '\ud83d', new Date(0)];
        await published(appWith(({ index }) => outputs[index]));
        expect(await Promise.all(outputs.map((_, index) => browser.call('run', { index })))).to.eql(
          ['null', '""', '\uFFFD', '1970-01-01T00:00:00.000Z'],
        );
      });

      it('returns each failure as a value, with its code and cause', async () => {
        const app = appOf(
          named('typed', { input: z.object({ n: z.number() }) }),
          named('throws', { handler: boom }),
          named('own', { handler: () => Promise.reject(new TesseronError(7, 'No', { why: 1 })) }),
          named('late', { handler: () => NEVER, timeoutMs: 1 }),
          named('big', { handler: () => 1n }),
        );
        await published(app);
        for (const [name, input, error] of [
          [
            'typed',
            { n: '12abc' },
            'InputValidation (-32004): n: expected number, received string',
          ],
          ['typed', { n: '9007199254740993' }, '(-32004): n: 9007199254740993 cannot'],
          ['throws', [], '(-32004): the input must be an object'],
          ['throws', {}, 'HandlerError (-32005): boom'],
          ['own', {}, 'Error (7): No\n{"why":1}'],
          ['late', {}, 'Timeout (-32002)'],
          ['big', {}, 'BigInt'],
        ]) {
          const answer = JSON.parse(await browser.call(name, input));
          expect(answer.isError).to.be.true;
          expect(answer.error).to.include(error);
        }
      });

      it('holds calls to their policy', async () => {
        const output$ = new Subject();
        await published(appWith(() => firstValueFrom(output$), { concurrency: 'exhaust' }));
        const first = browser.call('run');
        expect(JSON.parse(await browser.call('run')).isError).to.be.true;
        output$.next('first');
        expect(await first).to.equal('first');
      });

      it("puts questions to the page's dialog", async () => {
        const app = appWith((_, ctx) => ctx.confirm$('Sure?'));
        await published(app);
        expect(JSON.parse(await browser.call('run'))).to.deep.equal({
          result: false,
          'tesseron/note':
            'The user could not be asked to confirm, so the action took that for a no.',
        });
        app.useDialog(() => ({ action: 'accept' }));
        expect(await browser.call('run')).to.equal('true');
      });

      it('reads resources through one read-only tool', async () => {
        const cart$ = new BehaviorSubject({ items: 1 });
        const app = appOf();
        await published(app);
        expect(browser.names()).to.be.empty;
        app.register(
          resource({ name: 'cart', description: 'The cart', source: cart$ }),
          resource({ name: 'logo', mimeType: 'image/png', read: () => Uint8Array.of(1, 2, 3) }),
        );
        await nextTask();
        const tool = browser.tools.get('read_resource');
        expect(tool.description).to.include('- cart: The cart\n- logo');
        expect(tool.annotations).to.deep.equal({ readOnlyHint: true });
        cart$.next({ items: 2 });
        const read = (name) => browser.call('read_resource', { name });
        expect(await read('cart')).to.equal('{"items":2}');
        expect(await read('logo')).to.equal('data:image/png;base64,AQID');
        expect(await read('Cart')).to.include('name: expected one of cart, logo');
      });

      it('leaves the name read_resource to an action that has it', async () => {
        await published(appOf(named('read_resource'), resource({ name: 'n', read: () => 1 })));
        expect(await browser.call('read_resource')).to.equal('read_resource');
        expect(await browser.call('read_resource_', { name: 'n' })).to.equal('1');
      });

      it('offers nothing that needs a principal', async () => {
        await published(appOf(named('open'), named('secret', { allow: () => true })));
        expect(browser.names()).to.deep.equal(['open']);
      });

      it('touches only the tools whose listing changed', async () => {
        const app = appOf(named('stays'));
        const route = app.register(named('same'), named('changes'), named('goes'));
        await published(app);
        browser.registerTool.resetHistory();
        route.unsubscribe();
        app.register(
          named('same', { handler: () => 'new' }),
          named('changes', { description: 'Changed' }),
          named('comes'),
        );
        await nextTask();
        expect(browser.registerTool.args.map(([{ name }]) => name)).to.eql(['changes', 'comes']);
        expect(browser.names()).to.deep.equal(['changes', 'comes', 'same', 'stays']);
        expect(await browser.call('same')).to.equal('new');
      });

      it('answers a call that withdraws its own action, and then unregisters it', async () => {
        const app = appOf();
        const route = app.register(
          named('leave', { handler: () => (route.unsubscribe(), nextTask().then(() => 'left')) }),
        );
        await published(app);
        expect(await browser.call('leave')).to.equal('left');
        await nextTask();
        expect(browser.names()).to.be.empty;
      });

      it('replaces a tool once its last open call is answered', async () => {
        const outputs = [new Subject(), new Subject()];
        const app = appOf();
        const old = app.register(named('run', { handler: ({ n }) => firstValueFrom(outputs[n]) }));
        await published(app);
        const calls = outputs.map((_, n) => browser.call('run', { n }));
        old.unsubscribe();
        app.register(named('run', { description: 'New' }));
        for (const n of [0, 1]) {
          await nextTask();
          expect(browser.tools.get('run').description).to.equal('run');
          outputs[n].next(n);
          expect(await calls[n]).to.equal(String(n));
        }
        await nextTask();
        expect(browser.tools.get('run').description).to.equal('New');
      });

      it('reports a taken name or an unfit schema once, and publishes the rest', async () => {
        await browser.registerTool({ name: 'taken', description: "The page's own" });
        const input = validator((value) => ({ value }));
        input['~standard'].jsonSchema.input = () => ({ type: 'object', required: 'all' });
        const app = appOf(named('taken'), named('unfit', { input }), named('free'));
        const subscription = await published(app);
        app.register(named('later'));
        await nextTask();
        expect(browser.names()).to.deep.equal(['free', 'later', 'taken']);
        expect(app.errors.map(({ message }) => message)).to.have.members([
          'WebMCP: the tool "taken" is not published: Duplicate or invalid tool',
          'WebMCP: the tool "unfit" is not published: at #, required must be a list of names, not "all"',
        ]);
        subscription.unsubscribe();
        expect(browser.names()).to.deep.equal(['taken']);
      });

      it('frees its names at once when unsubscribed, and follows the app no more', async () => {
        const app = appOf(named('a'));
        const subscription = await published(app);
        await browser.call('a');
        app.register(named('b'));
        subscription.unsubscribe();
        await nextTask();
        expect(browser.names()).to.be.empty;
        publish(app).subscribe().unsubscribe();
        await published(app);
        expect(browser.names()).to.deep.equal(['a', 'b']);
        expect(app.errors).to.be.empty;
      });
    });
  }
});
