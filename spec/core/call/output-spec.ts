import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import sinon from 'sinon';
import { PassThrough, Readable } from 'node:stream';
import { expect } from 'chai';
import { firstValueFrom, of } from 'rxjs';
import { resource, TesseronError } from 'tesseron-rx';
import { testAgent } from 'tesseron-rx/testing';
import * as z from 'zod';
import { appOf, appWith, failureOf } from '../../support/apps.js';

const sent = (value, settings?) => testAgent(appWith(() => value, settings)).call('run');

describe('what an output schema forbids', () => {
  const User = z.object({ name: z.string() });
  const ann = Object.freeze({ name: 'Ann', passwordHash: 'x' });
  const safe = { name: 'Ann' };
  class Entity {
    name = 'Ann';
    passwordHash = 'x';
  }
  const Tree = z.object({
    name: z.string(),
    get children() {
      return z.array(Tree).optional();
    },
  });
  const tagged = z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('public') }),
    z.object({ kind: z.literal('admin'), passwordHash: z.string() }),
  ]);

  for (const [where, output, value, expected] of [
    ['at the root', User, ann, safe],
    ['in a list', z.array(User), [ann], [safe]],
    ['in a Set', z.array(User), new Set([ann]), [safe]],
    ['in a tuple', z.tuple([z.int(), User]), [1, ann], [1, safe]],
    ['in a record', z.record(z.string(), User), { a: ann }, { a: safe }],
    ['among the keys of a record', z.record(z.enum(['name']), z.string()), ann, safe],
    ['in a nullable field', z.object({ by: User.nullable() }), { by: ann }, { by: safe }],
    ['in a class', User, new Entity(), safe],
    ['behind toJSON', User, { toJSON: () => ann }, safe],
    ['in a recursion', Tree, { ...safe, children: [ann] }, { ...safe, children: [safe] }],
    ['in a union', tagged, { kind: 'public', passwordHash: 'x' }, { kind: 'public' }],
    [
      'in an intersection',
      User.and(z.object({ id: z.int() })),
      { ...ann, id: 1 },
      { ...safe, id: 1 },
    ],
    ['beside a field that does not fit', User, { ...ann, name: 7 }, { name: 7 }],
    ['as never', z.looseObject({ passwordHash: z.never().optional() }), ann, safe],
  ])
    it(`is dropped ${where}`, async () => {
      expect(await sent(value, { output })).to.deep.equal(expected);
    });

  it('is nothing, if the schema is open', async () => {
    for (const output of [z.looseObject({ name: z.string() }), z.unknown()])
      expect(await sent(ann, { output })).to.deep.equal(ann);
  });

  it('is dropped from a read and from a watch', async () => {
    const agent = testAgent(appOf(resource({ name: 'me', output: User, source: of(ann) })));
    expect([await agent.read('me'), await firstValueFrom(agent.watch('me'))]).to.deep.equal([
      safe,
      safe,
    ]);
  });
});

describe('an Error in an output', () => {
  it('is its name, message and code alone, whatever its toJSON says', async () => {
    const config = { headers: { authorization: 'Bearer secret' } };
    const failure = Object.assign(new Error('Refused'), { code: 'E_HTTP', config });
    const withJson = Object.assign(new TypeError('Bad'), { code: config, toJSON: () => config });
    const reasons = [failure, withJson, new TesseronError(7, 'Ours', config)];
    const settled = Promise.allSettled(reasons.map((reason) => Promise.reject(reason)));
    expect((await sent(settled)).map(({ reason }) => reason)).to.deep.equal([
      { name: 'Error', message: 'Refused', code: 'E_HTTP' },
      { name: 'TypeError', message: 'Bad' },
      { name: 'TesseronError', message: 'Ours', code: 7 },
    ]);
  });
});

describe('what JSON would write as null', () => {
  it('is sent as text', async () => {
    expect(await sent(NaN)).to.equal('NaN');
    const value = { a: [Infinity, -Infinity], b: { toJSON: () => NaN }, c: new Date(NaN), d: null };
    expect(await sent(value)).to.deep.equal({
      a: ['Infinity', '-Infinity'],
      b: 'NaN',
      c: 'Invalid Date',
      d: null,
    });
  });
});

describe('a stream of text', () => {
  const bytes = Buffer.from('größer 😀');
  const pieces = [...bytes].map((byte) => Buffer.of(byte));

  for (const [kind, stream] of Object.entries({
    'a ReadableStream': () => ReadableStream.from(['größer', ' ', '😀']),
    'a ReadableStream of bytes': () => ReadableStream.from(pieces),
    'the body of a Response': () => new Response('größer 😀').body,
    'a Node stream': () => Readable.from(['größer', ' ', '😀']),
    'a Node stream of bytes': () => Readable.from(pieces),
  }))
    it(`is joined: ${kind}`, async () => {
      expect(await sent(stream())).to.equal('größer 😀');
      const agent = testAgent(appOf(resource({ name: 'text', read: stream })));
      expect(await agent.read('text')).to.equal('größer 😀');
    });

  it('fails past the limit on results, and is stopped', async () => {
    const endless = new Readable({ read: () => endless.push('x'.repeat(2 ** 20)) });
    expect((await failureOf(sent(endless))).message).to.include('a result may take 8 MiB');
    expect(endless.destroyed).to.be.true;
  });

  it('is stopped at a cancel, though it is silent', async () => {
    const silent = new PassThrough();
    const call = sent(silent);
    call.cancel();
    await failureOf(call);
    expect(silent.destroyed).to.be.true;
  });

  it('is not what bytes of another kind are taken for', async () => {
    const picture = Readable.from([Buffer.of(0x89, 0xff), Buffer.of(1)]);
    expect((await failureOf(sent(picture))).message).to.include('is bytes');
  });
});

describe('a stream', () => {
  it('that is empty is an empty text', async () => {
    expect([
      await sent(Readable.from([], { objectMode: false })),
      await sent(new Blob([]).stream()),
    ]).to.deep.equal(['', '']);
  });

  it('that a handler gives after its cancel is closed, and its error ends no process', async () => {
    const cancel = sinon.spy();
    const file = createReadStream('no such file');
    const closed = new Promise((resolve) => file.on('close', () => resolve(true)));
    for (const stream of [file, new ReadableStream({ cancel })]) {
      const app = appWith((_, { signal }) => once(signal, 'abort').then(() => stream));
      const call = testAgent(app).call('run');
      call.cancel();
      await failureOf(call);
    }
    expect([await closed, cancel.called]).to.deep.equal([true, true]);
  });
});
