import { expect } from 'chai';
import sinon from 'sinon';
import {
  concat,
  defer,
  EMPTY,
  filter,
  finalize,
  forkJoin,
  from,
  ignoreElements,
  map,
  NEVER,
  of,
  Subject,
  take,
  tap,
  timer,
} from 'rxjs';
import { action, ErrorCode, prompt, resource, toolResult } from 'tesseron-rx';
import { mcpSession } from 'tesseron-rx/mcp';
import { marbleMcp, mcp } from 'tesseron-rx/testing';
import * as z from 'zod';
import { appOf, appWith, boom, expectMcp, marbles } from '../support/apps.js';

const URI = 'tesseron://test/live';
const DECLINED = 'The user declined when the action asked them.';

for (const era of [2025, 2026] as const)
  describe(`MCP ${era}, under marbles`, () => {
    const play = (app, client, server, frames, options = {}) =>
      expectMcp(app, client, server, frames, { era, ...options });
    /** A question as this era sends it. */
    const asking = (question, key = 'q1') =>
      era === 2025 ? question : mcp.inputRequired({ [key]: question });

    describe('a call', () => {
      it('gets repaired input, and a note about what was ignored', () => {
        const app = appWith(({ count }) => count + 1, { input: z.object({ count: z.number() }) });
        play(app, 'a-b', 'r-n', {
          a: mcp.call('run', { count: '2' }),
          r: mcp.result(3),
          b: mcp.call('run', { count: 1, colour: 'red' }),
          n: mcp.result(2, {
            notes: ["These arguments are not in the tool's schema, and were ignored: colour"],
          }),
        });
      });

      it('takes null for its params or arguments', () => {
        play(
          appWith(() => 'ran'),
          'a',
          'r',
          { a: mcp.request('tools/call', { name: 'run', arguments: null }), r: mcp.result('ran') },
        );
        play(appOf(), 'a', 'r', {
          a: { ...mcp.request('prompts/list'), params: null },
          r: mcp.response({ prompts: [] }),
        });
      });

      it('has its error masked, also inside its output', () => {
        const app = appOf(
          action({ name: 'fail', handler: boom }),
          action({
            name: 'settle',
            handler: () => [{ reason: Object.assign(new Error('boom'), { config: 'secret' }) }],
          }),
        );
        const frames = [];
        from([mcp.call('fail'), mcp.call('settle')])
          .pipe((client$) => marbleMcp(app, client$, { era, maskErrors: true }))
          .subscribe((frame) => frames.push(JSON.stringify(frame)));
        expect(frames).to.have.length(2);
        for (const frame of frames)
          expect(frame)
            .to.include('Internal error')
            .and.not.to.match(/boom|secret/);
      });

      it('runs beside others, and a cancel reaches only its own, which gets no answer', () => {
        marbles(({ cold, hot, expectObservable, expectSubscriptions }) => {
          const work$ = cold('-----(x|)');
          const frames = {
            a: mcp.call('run', {}, { id: 'a' }),
            b: mcp.call('run', {}, { id: 'b' }),
            c: mcp.cancel({ id: 'a' }),
            r: mcp.result('x', { id: 'b' }),
          };
          const client$ = hot('   ab-c', frames);
          const sent = '          ------r';
          expectObservable(
            marbleMcp(
              appWith(() => work$),
              client$,
              { era },
            ),
          ).toBe(sent, frames);
          expectSubscriptions(work$.subscriptions).toBe(['^--!', '-^----!']);
        });
      });

      it('is refused under an id that is open', () => {
        play(
          appWith(() => timer(3)),
          'aa',
          '-e-r',
          { a: mcp.call('run'), e: mcp.error(-32600), r: mcp.result(0) },
        );
      });

      for (const [reason, client, server] of [
        ['cancelled', 'a-c', '---'],
        ['timeout', 'a', '-----t'],
        ['closed', 'a-|', '--|'],
      ])
        it(`hears ${reason} on its cancellation$`, () => {
          const heard = [];
          const app = appWith(
            (_, ctx) => (ctx.cancellation$.subscribe((why) => heard.push(why)), NEVER),
            { timeoutMs: 5 },
          );
          play(app, client, server, {
            a: mcp.call('run'),
            c: mcp.cancel(),
            t: mcp.toolError('timed out'),
          });
          expect(heard).to.deep.equal([reason]);
        });

      it('does not start from its queue when the session ends', () => {
        let starts = 0;
        const app = appWith(() => (starts++, NEVER), { concurrency: 'concat' });
        play(app, 'ab|', '--|', {
          a: mcp.call('run', {}, { id: 'a' }),
          b: mcp.call('run', {}, { id: 'b' }),
        });
        expect(starts).to.equal(1);
      });

      it('passes a toolResult on as it stands, and takes no data for one', () => {
        const content = [{ type: 'text' as const, text: 'Sold out' }];
        const app = appWith(({ isReal }) =>
          isReal ? toolResult({ content, isError: true, meta: { a: 1 } }) : { content },
        );
        play(app, 'ab', 'rd', {
          a: mcp.call('run', { isReal: true }),
          r: mcp.response({ content, isError: true, _meta: { a: 1 } }),
          b: mcp.call('run'),
          d: mcp.result({ content }),
        });
      });

      it('gives a published output as the whole structure, under result if it is no object', () => {
        const app = appOf(
          action({ name: 'text', output: z.string(), publishOutput: true, handler: () => 'tea' }),
          action({
            name: 'odd',
            output: z.object({ n: z.int() }),
            publishOutput: true,
            handler: () => ({ n: 0.5 }),
          }),
        );
        play(app, 'ab', 're', {
          a: mcp.call('text'),
          r: mcp.response({
            content: [{ type: 'text', text: 'tea' }],
            structuredContent: { result: 'tea' },
          }),
          b: mcp.call('odd'),
          e: mcp.toolError('Invalid output'),
        });
      });

      it('is refused with -32009 for want of a scope', () => {
        const frames = {
          a: mcp.call('run'),
          e: mcp.toolError('(-32009): run needs the scope write'),
        };
        play(appWith(boom, { scopes: ['write'] }), 'a', 'e', frames, {
          principal: { id: 'ann', scopes: ['read'] },
        });
      });
    });

    describe('reports', () => {
      const reporting = (...percents) =>
        appWith((_, ctx) =>
          timer(1, 1).pipe(
            take(percents.length),
            tap((at) => ctx.progress({ percent: percents[at] })),
          ),
        );

      it('never fall, and always rise', () => {
        const frames = {
          c: mcp.call('run'),
          a: mcp.progress(10),
          b: mcp.progress(55),
          d: mcp.progress(55.000001),
          e: mcp.progress(100),
          r: mcp.result(3),
        };
        play(reporting(10.9, 55, 30, 250), 'c', '-abd(er)', frames);
      });

      it('go only to a client that gave a token', () => {
        play(reporting(10), 'c', '-r', {
          c: mcp.call('run', {}, { progress: false }),
          r: mcp.result(0),
        });
      });

      it('fill each silence of 15 s, until the call ends', () => {
        const frames = {
          c: mcp.call('run'),
          a: mcp.progress(0),
          b: mcp.progress(0.000001),
          r: mcp.result(0),
        };
        play(
          appWith(() => timer(40_000)),
          'c',
          '15s a 14999ms b 9999ms r',
          frames,
        );
      });

      it('are thinned out in a burst, which keeps each percent and the last', () => {
        const app = appWith((_, ctx) => {
          for (let n = 1; n <= 20_000; n++) {
            ctx.progress({ percent: n / 200, message: `at ${n}` });
            ctx.log(`line ${n}`);
          }
        });
        const sent = [];
        marbles(
          ({ hot }) =>
            void marbleMcp(app, hot('c', { c: mcp.call('run') }), { era }).subscribe((frame) =>
              sent.push(frame),
            ),
        );
        const paramsOf = (name) =>
          sent
            .filter(({ method }) => method === `notifications/${name}`)
            .map(({ params }) => params);
        expect(paramsOf('progress')).to.have.length(121);
        expect(paramsOf('progress').at(-1)).to.include({ progress: 100, message: 'at 20000' });
        expect(paramsOf('message')).to.have.length(2001);
        expect(paramsOf('message').at(-1).data).to.include('Dropped 18000 logs');
      });
    });

    describe('a question', () => {
      const checkbox = {
        type: 'object',
        properties: { confirmed: { type: 'boolean', title: 'Confirm', default: true } },
      };
      const confirming = (settings?) => appWith((_, ctx) => ctx.confirm$('Sure?'), settings);
      const frames = {
        c: mcp.call('run', {}, { progress: false }),
        q: asking(mcp.elicitation('Sure?', { requestedSchema: checkbox })),
      };

      for (const [what, y, r] of [
        ['an empty accept as a yes', mcp.accept(), mcp.result(true)],
        ['a ticked box as a yes', mcp.accept({ confirmed: true }), mcp.result(true)],
        [
          'an unticked box as a no',
          mcp.accept({ confirmed: false }),
          mcp.result(false, { notes: [DECLINED] }),
        ],
        ['a decline as a no', mcp.decline(), mcp.result(false, { notes: [DECLINED] })],
      ] as const)
        it(`takes ${what}`, () => play(confirming(), 'c-y', 'q-r', { ...frames, y, r }));

      it("stops its call's clock", () => {
        play(confirming({ timeoutMs: 1000 }), 'c 5s y', 'q 5s r', {
          ...frames,
          y: mcp.accept(),
          r: mcp.result(true),
        });
      });

      it('ends its call at the answer, if the action was withdrawn meanwhile', () => {
        const app = appOf();
        const registration = app.register(
          action({
            name: 'run',
            handler: (_, ctx) => (registration.unsubscribe(), ctx.confirm$('Sure?')),
          }),
        );
        play(app, 'c-y|', 'q-e|', {
          ...frames,
          y: mcp.accept(),
          e: mcp.toolError('no longer offered'),
        });
      });

      it('follows another, in one run of the handler', () => {
        let runs = 0;
        const app = appWith(
          (_, ctx) => (runs++, concat(ctx.confirm$('Sure?'), ctx.sample$('Which tag?'))),
        );
        play(app, 'c-y-s', 'q-m-r', {
          ...frames,
          y: mcp.accept(),
          m: asking(mcp.sampling('Which tag?'), 'q2'),
          s: mcp.sampled('urgent'),
          r: mcp.result('urgent'),
        });
        expect(runs).to.equal(1);
      });

      it('fails when the transport closes', () => {
        const heard = [];
        const app = appWith((_, ctx) =>
          ctx.confirm$('Sure?').pipe(tap({ error: ({ code }) => heard.push(code) })),
        );
        play(app, 'c-|', 'q-|', frames);
        expect(heard).to.deep.equal([-32010]);
      });

      it('asks the user to open a URL', () => {
        const app = appWith((_, ctx) => ctx.confirm$('Pay?', { url: 'https://pay.test/7' }));
        const anyId = era === 2025 && {
          elicitationId: { asymmetricMatch: (id) => typeof id === 'string' },
        };
        const params = { mode: 'url', message: 'Pay?', url: 'https://pay.test/7', ...anyId };
        play(app, 'c-y', 'q-r', {
          ...frames,
          q: asking({ jsonrpc: '2.0', method: 'elicitation/create', params }),
          y: mcp.accept(),
          r: mcp.result(true),
        });
      });

      it('reads a form as people fill it in', () => {
        const form = z.object({ count: z.int(), price: z.number().optional(), note: z.string() });
        const app = appWith((_, ctx) => ctx.elicitAs$(form, 'Sure?'));
        const y = mcp.accept({ count: '3', price: '', note: '' });
        play(app, 'c-y', 'q-r', {
          ...frames,
          q: asking(mcp.elicitation('Sure?')),
          y,
          r: mcp.result({ count: 3, note: '' }),
        });
      });
    });

    describe('a resource', () => {
      const notFound = mcp.error(era === 2025 ? -32002 : -32602);
      const contents = (uri, text, mimeType = 'application/json') =>
        mcp.response({ contents: [{ uri, mimeType, text }] });
      const begun = era === 2025 ? mcp.response({}) : mcp.listening(URI);

      it('is read by the narrowest template, and is not found where that has nothing', () => {
        const app = appOf(
          resource({
            name: 'item',
            uri: 'shop://{aisle}/{sku}',
            readFor: ({ params }) => (params.sku === 'tea' ? 1 : undefined),
          }),
          resource({ name: 'totals', uri: 'shop://{aisle}/totals', readFor: () => 2 }),
        );
        play(app, 'abcd', 'xynn', {
          a: mcp.read('shop://a/tea'),
          x: contents('shop://a/tea', '1'),
          b: mcp.read('shop://a/totals'),
          y: contents('shop://a/totals', '2'),
          c: mcp.read('shop://a/none'),
          d: mcp.read('other://x'),
          n: notFound,
        });
      });

      it('that is a data URL is the content that it names', () => {
        const app = appOf(
          resource({ name: 'live', read: () => 'data:text/csv,a%2Cb' }),
          resource({ name: 'pic', read: () => 'data:image/png;base64,AAEC' }),
        );
        const blob = mcp.response({
          contents: [{ uri: 'tesseron://test/pic', mimeType: 'image/png', blob: 'AAEC' }],
        });
        play(app, 'ab', 'tp', {
          a: mcp.read(URI),
          t: contents(URI, 'a,b', 'text/csv'),
          b: mcp.read('tesseron://test/pic'),
          p: blob,
        });
      });

      it('tells a watcher nothing of the value that it had, of a first change at once, and of a flood once more', () => {
        marbles(({ cold, hot, expectObservable }) => {
          const app = appOf(
            resource({ name: 'live', source: concat(of(0), cold('--abcdefg 200ms h')) }),
          );
          const frames = { s: mcp.subscribe(URI), k: begun, u: mcp.updated(URI) };
          expectObservable(marbleMcp(app, hot('s', frames), { era })).toBe(
            'k-u 49ms u 156ms u',
            frames,
          );
        });
      });

      it('is watched on when it is registered anew', () => {
        marbles(({ cold, hot, expectObservable }) => {
          const app = appOf();
          const first = app.register(resource({ name: 'live', source: NEVER }));
          hot('--x').subscribe(() => first.unsubscribe());
          hot('-----x').subscribe(() =>
            app.register(resource({ name: 'live', source: cold('--a') })),
          );
          const frames = { s: mcp.subscribe(URI), u: mcp.updated(URI) };
          const updates$ = marbleMcp(app, hot('s', frames), { era }).pipe(
            filter((frame: any) => frame.method?.endsWith('updated')),
          );
          expectObservable(updates$).toBe('-------u', frames);
        });
      });

      it('costs one call of allow for each watch, however many there are, and no walk of its value', () => {
        const costOf = (count) => {
          let [checks, walks] = [0, 0];
          const value$ = new Subject();
          const names = Array.from({ length: count }, (_, n) => `r${n}`);
          const app = appOf(
            ...names.map((name) => resource({ name, allow: () => !!++checks, source: value$ })),
          );
          marbles(({ hot }) => {
            const subscribes = names.map((name) =>
              mcp.subscribe(`tesseron://test/${name}`, { id: name }),
            );
            marbleMcp(app, concat(from(subscribes), NEVER), {
              era,
              principal: { id: 'ann' },
            }).subscribe();
            hot('--x').subscribe(() => value$.next({ toJSON: () => ++walks }));
          });
          expect(walks).to.equal(0);
          return checks;
        };
        expect(costOf(200)).to.equal(10 * costOf(20));
      });
    });

    describe('a list', () => {
      function ask(app, method, params = {}) {
        let answer;
        marbleMcp(app, of(mcp.request(method, params)), { era }).subscribe(
          (frame) => (answer = frame),
        );
        return answer;
      }

      it('of 8,000 resources comes whole, in pages, and takes no cursor that it never gave', () => {
        const app = appOf(
          ...Array.from({ length: 8000 }, (_, n) =>
            resource({ name: `r${n}`, description: 'x'.repeat(200), read: () => n }),
          ),
        );
        const pages = [ask(app, 'resources/list').result];
        while (pages.at(-1).nextCursor)
          pages.push(ask(app, 'resources/list', { cursor: pages.at(-1).nextCursor }).result);
        expect(pages.length).to.be.above(1);
        expect(
          new Set(pages.flatMap(({ resources }) => resources.map(({ uri }) => uri))).size,
        ).to.equal(8000);
        for (const method of [
          'resources/list',
          'tools/list',
          'prompts/list',
          'resources/templates/list',
        ])
          for (const cursor of ['made-up', '', 0])
            expect(ask(app, method, { cursor }).error.code).to.equal(-32602);
      });

      it('has a URI once, for the resource that serves it', () => {
        const app = appOf(
          ...['old', 'new'].map((name) => resource({ name, uri: 'x://same', read: () => name })),
        );
        expect(ask(app, 'resources/list').result.resources.map(({ name }) => name)).to.deep.equal([
          'new',
        ]);
        expect(ask(app, 'resources/read', { uri: 'x://same' }).result.contents[0].text).to.equal(
          '"new"',
        );
      });

      it('shows titles, icons, meta, hints and a published output', () => {
        const shown = { title: 'Run it', icons: [{ src: 'https://a.test/i.png' }] };
        const described = { name: 'run', ...shown, meta: { ui: 1 } };
        const app = appOf(
          action({
            ...described,
            annotations: { idempotent: true, openWorld: false },
            output: z.int().min(0).max(9),
            publishOutput: true,
            handler: () => 1,
          }),
          prompt({ ...described, handler: () => '' }),
          resource({ ...described, read: () => 1 }),
        );
        const [tool] = ask(app, 'tools/list').result.tools;
        for (const entry of [
          tool,
          ask(app, 'prompts/list').result.prompts[0],
          ask(app, 'resources/list').result.resources[0],
        ])
          expect(entry).to.deep.include({ ...shown, _meta: { ui: 1 } });
        expect(tool.annotations).to.deep.equal({ idempotentHint: true, openWorldHint: false });
        expect(tool.outputSchema).to.deep.equal({
          type: 'object',
          properties: { result: { type: 'integer', minimum: 0, maximum: 9 } },
          required: ['result'],
        });
      });

      it('leaves a bad x-mcp-header out, and says so', () => {
        const field = (type, name) => ({ type, 'x-mcp-header': name });
        const properties = {
          good: field('string', 'Region'),
          twice: field('string', 'region'),
          odd: field('number', 'Price'),
          spaced: field('string', 'a b'),
        };
        const app = appWith(() => 1, { input: { type: 'object', properties } });
        const listed = ask(app, 'tools/list').result.tools[0].inputSchema.properties;
        expect(Object.keys(listed).filter((name) => 'x-mcp-header' in listed[name])).to.deep.equal([
          'good',
        ]);
        expect(app.errors).to.have.length(3);
      });
    });
  });

describe('MCP 2025, under marbles', () => {
  const play = (app, client, server, frames) =>
    expectMcp(app, client, server, frames, { era: 2025 });

  it('withdraws the question of a call that is cancelled, or has ended', () => {
    const frames = {
      c: mcp.call('run'),
      q: mcp.elicitation('?'),
      x: mcp.cancel(),
      w: mcp.withdrawn(),
      e: mcp.toolError('had not answered'),
    };
    play(
      appWith((_, ctx) => ctx.confirm$('?')),
      'c-x',
      'q-w',
      frames,
    );
    play(
      appWith((_, ctx) => ctx.confirm$('?', { timeoutMs: 2 })),
      'c',
      'q-(we)',
      frames,
    );
  });

  it('sends logs from the level that the client has set', () => {
    const app = appWith(
      (_, { log }) => (log('small', { level: 'debug' }), log('big', { level: 'warn' })),
    );
    const frames = {
      l: mcp.request('logging/setLevel', { level: 'info' }),
      k: mcp.response({}),
      c: mcp.call('run'),
      b: mcp.log('big', { level: 'warning' }),
      r: mcp.result(),
    };
    play(app, 'lc', 'k(br)', frames);
  });
});

describe('MCP 2026, under marbles', () => {
  const c = mcp.call('run', { order: 1 }, { progress: false });

  it('asks questions together, and again what a round left unanswered', () => {
    const [a, b] = [mcp.elicitation('a'), mcp.elicitation('b')];
    expectMcp(
      appWith((_, ctx) => forkJoin([ctx.confirm$('a'), ctx.confirm$('b')])),
      'c-y-y',
      '1-2-r',
      {
        c,
        y: mcp.accept(),
        1: mcp.inputRequired({ q1: a, q2: b }),
        2: mcp.inputRequired({ q2: b }),
        r: mcp.result([true, true]),
      },
    );
  });

  it("gives a retry the place of an exhaust call that its client left at a question, and nobody else's", () => {
    const app = appWith((_, ctx) => ctx.confirm$('?'), { concurrency: 'exhaust' });
    const frames = {
      c,
      o: mcp.call('run', { order: 2 }, { progress: false }),
      q: mcp.inputRequired({ q1: mcp.elicitation('?') }),
      b: mcp.toolError('busy'),
    };
    expectMcp(app, 'c-o-c-|', 'q-b-q-|', frames);
  });

  it('promises a listen only what can be watched', () => {
    const app = appOf(
      resource({ name: 'live', source: NEVER }),
      resource({ name: 'still', read: () => 1 }),
    );
    const resourceSubscriptions = [
      URI,
      'tesseron://test/still',
      'x://none',
      `x://${'y'.repeat(9000)}`,
      URI,
    ];
    expectMcp(app, 'l', 'k', {
      l: mcp.request('subscriptions/listen', { notifications: { resourceSubscriptions } }),
      k: mcp.listening(URI),
    });
  });

  it('refuses a listen that would keep megabytes, in a URI or anywhere else', () => {
    const huge = 'y'.repeat(3e6);
    for (const notifications of [{ resourceSubscriptions: [`x://${huge}`] }, { other: huge }])
      expectMcp(appOf(), 'l', 'e', {
        l: mcp.request('subscriptions/listen', { notifications }),
        e: mcp.error(ErrorCode.InvalidParams, {
          message: sinon.match('This listen is too large') as any,
        }),
      });
  });

  it('checks the revision of every request, and has no ping', () => {
    const later = mcp.request('tools/list', {
      _meta: { 'io.modelcontextprotocol/protocolVersion': '2099-01-01' },
    });
    const frames = {
      a: mcp.request('tools/list'),
      r: mcp.response({ tools: [] }),
      b: later,
      e: mcp.error(-32022),
      p: mcp.request('ping'),
      n: mcp.error(-32601),
    };
    expectMcp(appOf(), 'abp', 'ren', frames);
  });
});

describe('mcpSession', () => {
  function open(app, protocolVersion) {
    const [inbound$, sent] = [new Subject(), []];
    inbound$
      .pipe(mcpSession(app, { limits: { resultChars: 1000 } }))
      .subscribe((frame) => sent.push(frame));
    const send = (frame) => (inbound$.next(frame), sent.pop());
    const capabilities = { elicitation: {} };
    const { result } = send(
      mcp.request('initialize', {
        protocolVersion,
        capabilities,
        clientInfo: { name: 'old', version: '1' },
      }),
    );
    return { send, result, close: () => inbound$.complete() };
  }

  it('answers a batch with one array, once its last request has ended', () => {
    const gate$ = new Subject();
    const app = appWith(() => gate$.pipe(take(1)));
    const [inbound$, sent] = [new Subject(), []];
    inbound$.pipe(mcpSession(app)).subscribe((frame) => sent.push(frame));
    inbound$.next([
      mcp.call('run', {}, { id: 'a', progress: false }),
      mcp.request('ping', {}, { id: 'b' }),
      7,
      mcp.cancel(),
    ]);
    expect(sent).to.be.empty;
    gate$.next('done');
    expect(sent.map((batch) => batch.map(({ id, error }) => id ?? error.code))).to.deep.equal([
      ['b', -32600, 'a'],
    ]);
    inbound$.complete();
  });

  it('serves a client that reacts to each frame at once', () => {
    const inbound$ = new Subject();
    const texts = [];
    inbound$
      .pipe(mcpSession(appWith(() => 'ran', { concurrency: 'exhaust' })))
      .subscribe(({ result }: any) => {
        if (texts.push(result.content[0].text) < 3) inbound$.next(mcp.call('run'));
      });
    inbound$.next(mcp.call('run'));
    expect(texts).to.deep.equal(['ran', 'ran', 'ran']);
  });

  it('ends with its source, and tells onError if that failed', () => {
    const app = appOf();
    let hasCompleted = false;
    defer(boom)
      .pipe(
        mcpSession(app),
        ignoreElements(),
        finalize(() => (hasCompleted = true)),
      )
      .subscribe();
    expect([hasCompleted, app.errors.map(({ message }) => message)]).to.deep.equal([
      true,
      ['boom'],
    ]);
  });

  it('keeps only the start of a long client name', () => {
    const app = appWith((_, ctx) => ctx.agent.id.length);
    const frames = { c: mcp.call('run'), r: mcp.result(200) };
    expectMcp(app, 'c', 'r', frames, { era: 2025, agent: { id: 'x'.repeat(3e6), name: '' } });
  });

  it('sends 2025-03-26 no link, title, icon or structure', () => {
    const app = appWith(({ long }) => ({ text: 'x'.repeat(long ? 2000 : 1) }), {
      title: 'Run',
      icons: [{ src: 'https://a.test/i.png' }],
    });
    const { send, result, close } = open(app, '2025-03-26');
    expect(result.serverInfo).to.have.keys('name', 'version');
    expect(send(mcp.request('tools/list')).result.tools[0]).to.have.keys(
      'name',
      'description',
      'inputSchema',
    );
    expect(send(mcp.call('run')).result).to.have.keys('content');
    expect(
      send(mcp.call('run', { long: true })).result.content.map(({ type }) => type),
    ).to.deep.equal(['text', 'text']);
    close();
  });

  it('sends 2025-06-18 no multiple or titled choice, and no URL to open', () => {
    const size = z.union([
      z.literal('s').meta({ title: 'Small' }),
      z.literal('l').meta({ title: 'Large' }),
    ]);
    const form = z.object({ size, tags: z.array(z.enum(['a', 'b'])) });
    const app = appWith(({ url }, ctx) =>
      url ? ctx.confirm$('?', { url }) : ctx.elicitAs$(form, '?'),
    );
    const { send, close } = open(app, '2025-06-18');
    const { id, params } = send(mcp.call('run', {}, { progress: false }));
    expect(params).to.have.keys('message', 'requestedSchema');
    expect(params.requestedSchema.properties).to.deep.equal({
      size: { type: 'string', enum: ['s', 'l'], enumNames: ['Small', 'Large'] },
      'tags.0': { type: 'boolean', title: 'a' },
      'tags.1': { type: 'boolean', title: 'b' },
    });
    const answer = {
      jsonrpc: '2.0',
      id,
      result: { action: 'accept', content: { size: 'l', 'tags.1': true } },
    };
    expect(send(answer).result.structuredContent).to.deep.equal({ size: 'l', tags: ['b'] });
    expect(send(mcp.call('run', { url: 'https://a.test' })).result.content[0].text).to.equal(
      'false',
    );
    close();
  });
});

describe('marbleMcp', () => {
  it('fails a test whose marbles answer no question', () => {
    let failure;
    marbleMcp(appOf(), concat(of(mcp.accept()), EMPTY))
      .pipe(map(String))
      .subscribe({ error: (error) => (failure = error) });
    expect(failure.message).to.include('none is open');
  });
});

describe('mcp.progress', () => {
  it("refuses the object that Tesseron's progress() takes", () => {
    expect(() => mcp.progress({ percent: 50 } as any)).to.throw('it takes a number');
  });
});
