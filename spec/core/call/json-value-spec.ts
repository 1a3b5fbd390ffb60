import { expect } from 'chai';
import { BehaviorSubject, NEVER, of } from 'rxjs';
import { ErrorCode, resource, TesseronError } from 'tesseron-rx';
import { testAgent } from 'tesseron-rx/testing';
import { appOf, appWith, failureOf, until } from '../../support/apps.js';

const outputOf = (value) => testAgent(appWith(() => value)).call('run');

describe('an output', () => {
  it('carries a Map, a Set and an Error at any depth, and leaves the original alone', async () => {
    const tags = new Set(['a', new Map([[1, new Set()]])]);
    const value = Object.freeze({ rows: Object.freeze([{ tags }]), error: new RangeError('No') });
    expect(await outputOf(value)).to.deep.equal({
      rows: [{ tags: ['a', { 1: [] }] }],
      error: { name: 'RangeError', message: 'No' },
    });
    expect(value.rows[0].tags).to.equal(tags);
  });

  it("keeps an Error's own fields, but no stack or cause", async () => {
    const error = Object.assign(new Error('No'), { code: 'E1', stack: 'at', cause: 'why' });
    expect(await outputOf(error)).to.deep.equal({ name: 'Error', message: 'No', code: 'E1' });
  });

  it('lets toJSON win, and looks into what it gives', async () => {
    const own = Object.assign(new Map([['a', 1]]), { toJSON: () => ({ own: new Set([1]) }) });
    expect(await outputOf([own, Buffer.from([1]), new Date(0)])).to.deep.equal([
      { own: [1] },
      { type: 'Buffer', data: [1] },
      '1970-01-01T00:00:00.000Z',
    ]);
  });

  it('keeps a key named __proto__', async () => {
    const output = await outputOf(new Map([['__proto__', new Set([1])]]));
    expect(JSON.stringify(output)).to.equal('{"__proto__":[1]}');
  });

  for (const [kind, make] of Object.entries({
    'bytes (Uint8Array)': () => new Uint8Array(1),
    'bytes (ArrayBuffer)': () => new ArrayBuffer(1),
    'bytes (DataView)': () => new DataView(new ArrayBuffer(1)),
    'bytes (Blob)': () => new Blob(['a']),
    'a Promise': () => Promise.reject(new Error('unawaited')),
    'an Observable': () => of(1),
    'a stream': () => new ReadableStream(),
    'an iterator': () => new Set([1]).values(),
    'a Response': () => new Response('a'),
    'a URLSearchParams': () => new URLSearchParams('a=1'),
    'a RegExp': () => /a/,
    'a BigInt': () => 1n,
    'a Map whose keys': () => new Map([[{}, 1]]),
  })) {
    it(`fails, naming the path, on ${kind}`, async () => {
      const { code, message } = await failureOf(outputOf({ reports: [{ attachment: make() }] }));
      expect(code).to.equal(ErrorCode.HandlerError);
      expect(message).to.include(`reports.0.attachment is ${kind}`);
    });
  }

  it('names where a cycle closes', async () => {
    const parent = { kids: [] };
    parent.kids.push({ parent });
    expect((await failureOf(outputOf(parent))).message).to.include('kids.0.parent is circular');
  });

  it("has its rules in progress, a log, an error's data and a resource too", async () => {
    const set = new Set([1]);
    const app = appWith((_, ctx) => {
      ctx.progress({ data: set });
      ctx.log('', { meta: set });
      throw new TesseronError(1, 'No', set);
    });
    app.register(resource({ name: 'set', source: new BehaviorSubject(set) }));
    const agent = testAgent(app);
    const call = agent.call('run');
    expect([
      (await failureOf(call)).data,
      call.progress[0].data,
      call.logs[0].meta,
      await agent.read('set'),
      await until(agent.watch('set')),
    ]).to.deep.equal(Array(5).fill([1]));
  });

  it('is no reason to end a watch', () => {
    const source = new BehaviorSubject<unknown>({ n: 1n });
    const app = appOf(
      resource({ name: 'state', source }),
      resource({ name: 'other', source: NEVER }),
    );
    const values = [];
    testAgent(app)
      .watch('state')
      .subscribe((value) => values.push(value));
    source.next(2);
    expect([values, app.errors[0].message]).to.deep.equal([
      [2],
      'Resource state failed: Cannot send the value of state: n is a BigInt, which JSON cannot carry',
    ]);
  });
});
