import { expect } from 'chai';
import { BehaviorSubject, NEVER, Observable, Subject } from 'rxjs';
import sinon from 'sinon';
import { action, createApp, ErrorCode, resource, TesseronError } from 'tesseron-rx';
import {
  acknowledged,
  cancel,
  invoke,
  read,
  result,
  subscribe,
  unsubscribe,
  updated,
} from 'tesseron-rx/testing';
import {
  appOf,
  appWith,
  boom,
  nested,
  notification,
  request,
  until,
  validator,
  welcomeTo,
} from '../support/apps.js';
import { attach, dial, startHost } from '../support/sockets.js';

const cycle: any = {};
cycle.self = cycle;
const UNSENDABLE = [
  [{ n: 1n }, /BigInt/],
  [cycle, /circular/],
  [{ toJSON: () => new Date(NaN).toISOString() }, /Invalid time value/],
  [nested(100_000), /limits\.nesting is 512/],
  [nested(600), /limits\.nesting is 512/],
] as const;

for (const transport of ['ws', 'uds']) {
  describe(`faults on ${transport}`, () => {
    /** `exchange` gives every frame that its own frames cause, and proves that the session still serves. */
    async function connected(app, limits = {}) {
      app.register(action({ name: 'ping', handler: async () => 'pong' }));
      const host = await startHost(app, { transport, limits });
      const gateway = await attach(host);
      async function exchange(...frames) {
        const caused = [];
        gateway.send(...frames, invoke('ping', {}, { id: 'ping' }));
        const pong = await gateway.find((frame) => frame.id === 'ping' || !caused.push(frame));
        expect(pong).to.deep.equal(result('pong', { id: 'ping' }));
        return caused;
      }
      return { host, gateway, exchange };
    }
    const exchangeWith = async (app, ...frames) => (await connected(app)).exchange(...frames);
    const codesOf = (frames) => frames.map(({ id, error }) => [id, error?.code]);
    const messagesOf = (app) => app.errors.map(({ message }) => message);

    it('sends an object whose inherited getters lead back to it, as JSON does', async () => {
      const getter = { enumerable: true, get: () => node };
      const node = Object.create(Object.defineProperties({}, { parent: getter, sibling: getter }));
      const text = 'x'.repeat(2000);
      expect(
        await exchangeWith(
          appWith(() => ({ node, text })),
          invoke('run'),
        ),
      ).to.deep.equal([result({ node: {}, text })]);
    });

    it('answers a late bind with an unreadable id like any invalid frame', async () => {
      const answers = await exchangeWith(
        appOf(),
        request(nested(600), 'tesseron/bind', { code: 'A' }),
      );
      expect(codesOf(answers)).to.deep.equal([[null, ErrorCode.InvalidRequest]]);
    });

    it('answers what is no valid frame, with its id if one is readable', async () => {
      const answers = await exchangeWith(
        appOf(),
        '{oops',
        [],
        'null',
        7,
        { id: 0, method: 'x' },
        { jsonrpc: '2.0', id: '' },
        request({}, 'x'),
        request(null, 'nope'),
        request(1, 'constructor'),
      );
      expect(codesOf(answers)).to.deep.equal([
        [null, -32700],
        [null, -32600],
        [null, -32600],
        [null, -32600],
        [0, -32600],
        ['', -32600],
        [null, -32600],
        [null, -32601],
        [1, -32601],
      ]);
    });

    it('answers -32602 to missing or ill-typed params on every request, and never answers a notification', async () => {
      const { exchange } = await connected(appOf());
      for (const params of [
        undefined,
        null,
        'text',
        [],
        {},
        { name: 1, invocationId: 1, subscriptionId: 1, agent: 1 },
      ]) {
        const requests = [
          'actions/invoke',
          'resources/read',
          'resources/subscribe',
          'resources/unsubscribe',
        ];
        const notifications = ['actions/cancel', 'tesseron/claimed', 'actions/invoke', 'nope'];
        const answers = await exchange(
          ...requests.map((method) => request(method, method, params)),
          ...notifications.map((method) => notification(method, params)),
        );
        expect(codesOf(answers)).to.deep.equal(
          requests.map((method) => [method, ErrorCode.InvalidParams]),
        );
      }
    });

    it('ignores a response to nothing and a cancel for nothing', async () => {
      const app = appOf();
      expect(
        await exchangeWith(
          app,
          { jsonrpc: '2.0', id: 99, result: 1 },
          { jsonrpc: '2.0', id: null, error: null },
          cancel(),
        ),
      ).to.be.empty;
      expect(messagesOf(app)).to.deep.equal(Array(2).fill('Ignored an answer to no request'));
    });

    it('fails only the request that a malformed response names', async () => {
      const { exchange } = await connected(appWith((_, ctx) => ctx.sample$('?')));
      const [first, second] = await exchange(invoke('run'), invoke('run', {}, { id: '2' }));
      const answers = await exchange(
        { jsonrpc: '2.0', id: first.id, error: null },
        { jsonrpc: '2.0', id: second.id, error: null, result: { content: 'yes' } },
      );
      expect(answers[0].error.message).to.include('Unreadable answer');
      expect(answers[1]).to.deep.equal(result('yes', { id: '2' }));
    });

    it('refuses a duplicate invocation id', async () => {
      const answers = await exchangeWith(
        appWith(() => NEVER),
        invoke('run'),
        { ...invoke('run'), id: 'again' },
        cancel(),
      );
      expect(codesOf(answers)).to.deep.equal([
        ['again', ErrorCode.InvalidParams],
        ['1', ErrorCode.Cancelled],
      ]);
    });

    it('takes a welcome, an invoke and a cancel in one write', async () => {
      const { endpoint, claimCode } = await startHost(
        appWith(() => NEVER),
        { transport },
      );
      const gateway = await dial(endpoint, claimCode);
      gateway.send(welcomeTo(await gateway.next()), invoke('run'), cancel());
      expect(codesOf([await gateway.next()])).to.deep.equal([['1', ErrorCode.Cancelled]]);
    });

    it('never starts a handler that was cancelled during async validation', async () => {
      let pass;
      const handler = sinon.spy();
      const { exchange } = await connected(
        appWith(handler, { input: validator(() => new Promise((resolve) => (pass = resolve))) }),
      );
      expect(codesOf(await exchange(invoke('run'), cancel()))).to.deep.equal([
        ['1', ErrorCode.Cancelled],
      ]);
      pass({ value: {} });
      expect([await exchange(), handler.called]).to.deep.equal([[], false]);
    });

    for (const [value, cause] of UNSENDABLE) {
      it(`fails the call or the request that holds what is not sendable: ${cause.source}`, async () => {
        const jsonSchema = { type: 'object', value };
        for (const handler of [
          () => value,
          () => {
            throw new TesseronError(-1, 'No', value);
          },
          (_, ctx) => ctx.sample$('?', { jsonSchema }),
          (_, ctx) => ctx.elicit$('?', { jsonSchema }),
        ]) {
          const [{ error }, ...more] = await exchangeWith(appWith(handler), invoke('run'));
          expect([error.code, more]).to.deep.equal([ErrorCode.HandlerError, []]);
          expect(error.message).to.match(cause);
        }
      });

      it(`drops the progress, log or value that holds it: ${cause.source}`, async () => {
        const source = new BehaviorSubject(value);
        const app = appWith((_, { progress, log }) => {
          progress({ data: value });
          log('', { meta: value });
          source.next('fine');
        });
        app.register(resource({ name: 'state', source }));
        expect(await exchangeWith(app, subscribe('state'), invoke('run'))).to.deep.equal([
          acknowledged(),
          notification('log', {
            level: 'error',
            message: messagesOf(app)[0],
            meta: { stale: 'state' },
          }),
          updated('fine'),
          result(),
        ]);
        expect(messagesOf(app).filter((message) => cause.test(message))).to.have.length(3);
      });
    }

    it('answers -32005 for a handler, middleware, validator or read that throws', async () => {
      const app = appOf(
        action({ name: 'handler', handler: boom }),
        action({ name: 'middleware', handler: () => 1, use: [boom] }),
        action({ name: 'validator', handler: () => 1, input: validator(boom) as any }),
        resource({ name: 'source', source: new Observable(boom) }),
      );
      const answers = await exchangeWith(
        app,
        invoke('handler'),
        invoke('middleware'),
        invoke('validator'),
        read('source'),
      );
      expect(answers.map(({ error }) => error)).to.deep.equal(
        Array(4).fill({ code: -32005, message: 'boom' }),
      );
    });

    it('tells onError of a source, teardown or subscriber that throws', async () => {
      const tearing$ = new Observable(() => boom);
      const app = appWith((_, ctx) => {
        ctx.cancellation$.subscribe(boom);
        return tearing$;
      });
      app.register(
        resource({ name: 'broken', source: new Observable(boom) }),
        resource({ name: 'tearing', source: tearing$ }),
      );
      app.events$.subscribe(
        ({ actionName, type }) => actionName === 'run' && type === 'started' && boom(),
      );
      const answers = await exchangeWith(
        app,
        invoke('run'),
        cancel(),
        subscribe('broken'),
        subscribe('tearing'),
        unsubscribe(),
      );
      expect(answers.map(({ error, method }) => error?.code ?? method)).to.deep.equal([
        ErrorCode.Cancelled,
        undefined,
        'log',
        undefined,
        undefined,
      ]);
      expect(messagesOf(app).filter((message) => message.endsWith('boom'))).to.have.length(5);
    });

    it('outlives an onError that throws or rejects', async () => {
      for (const onError of [sinon.spy(boom), sinon.spy(async () => boom())]) {
        await exchangeWith(
          createApp({ id: 'test', name: 'Test', onError }),
          notification('actions/cancel'),
        );
        expect(onError.callCount).to.equal(1);
      }
    });

    it('loses only the connection to a reset', async () => {
      const { host, gateway, exchange } = await connected(appWith(() => NEVER));
      await exchange(invoke('run'));
      const settled = until(host.app.events$);
      gateway.reset();
      expect((await settled).outcome).to.equal('closed');
      expect(
        (await attach({ ...host, claimCode: await host.nextCode(host.claimCode) })).hello.method,
      ).to.equal('tesseron/hello');
    });

    it('loses the connection at most to invalid UTF-8', async () => {
      const { host, gateway, exchange } = await connected(appOf());
      const invalid = Buffer.from([0x22, 0xff, 0x22]);
      if (transport === 'uds')
        return expect(codesOf(await exchange(invalid))).to.deep.equal([[null, -32700]]);
      gateway.send(invalid);
      expect(await gateway.closed).to.equal(1007);
      await host.nextCode(host.claimCode);
    });

    it('reads a binary message, or a line that ends in CRLF', async () => {
      const { gateway } = await connected(appWith(({ text }) => text));
      const bytes = Buffer.from(JSON.stringify(invoke('run', { text: 'é😀' })));
      if (transport === 'ws') gateway.webSocket.send(bytes, { binary: true });
      else gateway.socket.write(`\r\n\n${bytes}\r\n`);
      expect(await gateway.next()).to.deep.equal(result('é😀'));
    });

    it('refuses a frame past the nesting limit, however deep', async () => {
      const deep = (levels) =>
        JSON.stringify(invoke('run', { a: 0 })).replace(
          '"a":0',
          `"a":${'['.repeat(levels)}${']'.repeat(levels)}`,
        );
      const [fits, ...refused] = await exchangeWith(
        appWith(() => 1),
        deep(509),
        deep(510),
        deep(200_000),
      );
      expect(fits).to.deep.equal(result(1));
      expect(refused.map(({ error }) => error.message)).to.deep.equal(
        Array(2).fill('Invalid frame: it is nested too deep: limits.nesting is 512'),
      );
    });

    it('fails a call whose answer passes the frame limit, and closes on a frame that does', async () => {
      const { gateway, exchange } = await connected(
        appWith(() => '€'.repeat(2000)),
        { frameBytes: 5000 },
      );
      const [{ error }] = await exchange(invoke('run'));
      expect(error).to.deep.equal({
        code: -32005,
        message: 'Cannot send the answer: it is too large: limits.frameBytes is 5000',
      });
      gateway.send(invoke('run', { text: 'x'.repeat(5000) }));
      const closeCode = await gateway.closed;
      if (transport === 'ws') expect(closeCode).to.equal(1009);
    });

    it('keeps a source from outliving its connection', async () => {
      const source = new Subject();
      const { host, gateway, exchange } = await connected(
        appOf(resource({ name: 'state', source })),
      );
      await exchange(subscribe('state'));
      expect(source.observed).to.be.true;
      gateway.close();
      await host.nextCode(host.claimCode);
      expect(source.observed).to.be.false;
    });
  });
}
