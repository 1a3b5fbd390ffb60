import { toStandardJsonSchema } from '@valibot/to-json-schema';
import { type } from 'arktype';
import { expect } from 'chai';
import sinon from 'sinon';
import { action, ErrorCode } from 'tesseron-rx';
import { testAgent } from 'tesseron-rx/testing';
import { fromZod3 } from 'tesseron-rx/zod3';
import * as v from 'valibot';
import * as z from 'zod';
import * as mini from 'zod/mini';
import * as z3 from 'zod-3.25';
import * as early4 from 'zod-3.25/v4';
import { appWith, boom, failureOf } from '../support/apps.js';

const echo = (input) => input;
const published = (input): any => testAgent(appWith(echo, { input })).actions[0].inputSchema;
const defining = (input) => () => action({ name: 'book', input, handler: echo });

describe('an input schema', () => {
  for (const [library, input] of Object.entries({
    'zod 4': z.object({ text: z.string().describe('What'), n: z.number().default(1) }),
    'an early zod 4': early4.object({
      text: early4.string().describe('What'),
      n: early4.number().default(1),
    }),
    'zod/mini': mini.object({
      text: mini.string().check(mini.describe('What')),
      n: mini._default(mini.number(), 1),
    }),
    'zod 3': fromZod3(z3.object({ text: z3.string().describe('What'), n: z3.number().default(1) })),
    ArkType: type({ text: type('string').describe('What'), n: 'number = 1' }),
    Valibot: toStandardJsonSchema(
      v.object({ text: v.pipe(v.string(), v.description('What')), n: v.optional(v.number(), 1) }),
    ),
  })) {
    it(`of ${library} is published in input mode, and enforced`, async () => {
      expect(published(input)).to.deep.equal({
        type: 'object',
        properties: {
          text: { type: 'string', description: 'What' },
          n: { type: 'number', default: 1 },
        },
        required: ['text'],
      });
      const agent = testAgent(appWith(echo, { input }));
      expect(await agent.call('run', { text: 'a' })).to.deep.equal({ text: 'a', n: 1 });
      const { code, data } = await failureOf(agent.call('run', { text: 1 }));
      expect([code, data.length, data[0].path]).to.deep.equal([
        ErrorCode.InputValidation,
        1,
        ['text'],
      ]);
    });
  }

  for (const [library, zod, wrap] of [
    ['zod 4', z, echo],
    ['zod 3', z3, fromZod3],
  ] as any) {
    describe(`of ${library}`, () => {
      const fieldOf = (field) => published(wrap(zod.object({ field }))).properties.field;

      it('shows what the agent must send to a transform or a pipe', () => {
        expect(fieldOf(zod.string().transform(Number))).to.deep.equal({ type: 'string' });
        expect(fieldOf(zod.string().pipe(zod.coerce.number()))).to.deep.equal({ type: 'string' });
      });

      it('publishes a coerced or preprocessed date as a date-time string', () => {
        expect(fieldOf(zod.coerce.date().describe('When'))).to.deep.equal({
          type: 'string',
          format: 'date-time',
          description: 'When',
        });
        expect(fieldOf(zod.preprocess((text) => new Date(text), zod.date()))).to.deep.equal({
          type: 'string',
          format: 'date-time',
        });
      });

      it('refuses what JSON can never meet, naming the action, the field and the cure', () => {
        const deep = (at) => wrap(zod.object({ trips: zod.array(zod.object({ at })) }));
        for (const date of [zod.date(), zod.date().optional(), zod.date().nullable()]) {
          expect(defining(deep(date))).to.throw(
            /^Action "book", input: field "trips.at" is a date.*z\.coerce\.date\(\)/,
          );
        }
        expect(defining(deep(zod.bigint()))).to.throw(/field "trips.at" is a bigint.*use a number/);
        expect(defining(deep(zod.set(zod.string())))).to.throw(/is a set.*use an array/);
      });

      it('keeps the branches of a union that JSON can meet', () => {
        expect(fieldOf(zod.union([zod.date(), zod.string().min(1)]))).to.deep.equal({
          anyOf: [{ type: 'string', minLength: 1 }],
        });
      });

      it('refuses a root that is a primitive, an array or a union', () => {
        for (const root of [
          zod.string(),
          zod.array(zod.string()),
          zod.union([zod.object({ a: zod.string() }), zod.object({})]),
          zod.object({}).nullable(),
        ]) {
          expect(defining(wrap(root))).to.throw(
            /Action "book", input: its root must be an object.*put it in a field/,
          );
        }
      });

      it('merges an intersection into one root', () => {
        const { type, properties, required, allOf } = published(
          wrap(zod.intersection(zod.object({ a: zod.string() }), zod.object({ b: zod.string() }))),
        );
        expect([type, Object.keys(properties), required, allOf]).to.deep.equal([
          'object',
          ['a', 'b'],
          ['a', 'b'],
          undefined,
        ]);
      });

      it('gives every array its items', () => {
        expect(fieldOf(zod.array(zod.any()))).to.deep.equal({ type: 'array', items: {} });
        const pair = [{ type: 'string' }, { type: 'number' }];
        expect(fieldOf(zod.tuple([zod.string(), zod.number()]))).to.deep.equal({
          type: 'array',
          prefixItems: pair,
          items: { anyOf: pair },
          minItems: 2,
          maxItems: 2,
        });
      });

      it('inlines a reused part, and keeps a reference only for recursion', () => {
        const name = zod.object({ first: zod.string() });
        const tree = zod.object({ kids: zod.array(zod.lazy(() => tree)) });
        const schema = published(wrap(zod.object({ a: name, b: name, tree })));
        expect(schema.properties.b)
          .to.deep.equal(schema.properties.a)
          .and.include({ type: 'object' });
        expect(Object.keys(schema.$defs)).to.deep.equal(['schema0']);
        expect(schema.$defs.schema0.properties.kids.items).to.deep.equal({
          $ref: '#/$defs/schema0',
        });
      });
    });
  }

  it('has an object root with no input, and with an id', () => {
    expect(published(undefined)).to.deep.equal({ type: 'object', properties: {} });
    const point = z.object({ x: z.number() }).meta({ id: 'Point' });
    const inlined = { type: 'object', properties: { x: { type: 'number' } }, required: ['x'] };
    expect(published(point)).to.deep.equal(inlined);
    expect(published(z.object({ at: point.describe('Where') })).properties.at).to.deep.equal({
      ...inlined,
      description: 'Where',
    });
    const node = z
      .object({
        get next() {
          return node.optional();
        },
      })
      .meta({ id: 'Node' });
    expect(published(node)).to.include({ type: 'object' }).and.not.to.have.property('$ref');
  });

  it('leaves annotations alone, whatever their keys', () => {
    const notes = { example: { id: 7, type: 'array' }, 'x-source': { $ref: 'elsewhere' } };
    expect(published(z.object({}).meta(notes))).to.deep.include(notes);
  });

  it('refuses a recursive part of a root intersection, which it cannot merge', () => {
    const tree = z.object({ kids: z.array(z.lazy(() => tree)) });
    expect(defining(z.intersection(tree, z.object({ x: z.string() })))).to.throw(
      'put it in a field',
    );
  });

  it('fails only its call if several async refinements of one field reject', async () => {
    const down = async () => boom();
    const agent = testAgent(
      appWith(echo, { input: z.object({ id: z.string().refine(down).refine(down) }) }),
    );
    expect((await failureOf(agent.call('run', { id: 'a' }))).message).to.equal('boom');
    // Node reports an unhandled rejection before it runs an immediate.
    await new Promise(setImmediate);
  });

  it('describes parts that lead back to each other', () => {
    const author = z
      .object({ name: z.string(), books: z.array(z.lazy(() => book)) })
      .meta({ id: 'Author' });
    const book = z.object({ title: z.string(), by: author.optional() }).meta({ id: 'Book' });
    const described = z.fromJSONSchema(published(z.object({ author, book })));
    const shelf = (title) => ({
      author: { name: '', books: [] },
      book: { title: '', by: { name: '', books: [{ title }] } },
    });
    expect([
      described.safeParse(shelf('Emma')).success,
      described.safeParse(shelf(1)).success,
    ]).to.deep.equal([true, false]);
  });

  it('leaves fields and defaults that look like keywords alone', () => {
    const { properties } = published(
      z.object({ $ref: z.string(), id: z.any().default({ $ref: '#/x', type: 'array' }) }),
    );
    expect(properties).to.deep.equal({
      $ref: { type: 'string' },
      id: { default: { $ref: '#/x', type: 'array' } },
    });
  });

  it('says the cure for a validator that needs a wrapper, and for what is no validator', () => {
    expect(defining(z3.object({}))).to.throw(
      `Action "book", input: it is a zod 3 schema: wrap it in fromZod3() from 'tesseron-rx/zod3'`,
    );
    expect(defining(v.object({}))).to.throw('toStandardJsonSchema()');
    expect(defining({ text: z.string() })).to.throw('it is not a validator');
    expect(() => fromZod3(z.object({}))).to.throw('zod 4 schema');
  });

  it('refuses a date of ArkType or Valibot, naming the field', () => {
    for (const input of [type({ at: 'Date' }), toStandardJsonSchema(v.object({ at: v.date() }))]) {
      expect(defining(input)).to.throw('Action "book", input: field "at" is a date');
    }
  });

  it('is enforced, with a warning, if its validator cannot describe itself', async () => {
    const app = appWith(echo, {
      input: {
        '~standard': {
          version: 1,
          vendor: 'own',
          validate: () => ({ issues: [{ message: 'No' }] }),
        },
      },
    });
    expect(app.errors[0].message).to.include('agents will not see its fields');
    expect((await failureOf(testAgent(app).call('run'))).data).to.deep.equal([
      { message: 'No', path: [] },
    ]);
  });

  it('publishes a field of ArkType or Valibot whose check JSON Schema cannot say', () => {
    const isShort = (text) => text.length < 3;
    for (const input of [
      type({ a: type('string').narrow(isShort) }),
      toStandardJsonSchema(v.object({ a: v.pipe(v.string(), v.check(isShort)) })),
    ]) {
      expect(published(input).properties).to.deep.equal({ a: { type: 'string' } });
    }
  });

  // Zod 3 finds out that a schema is async by running it, so its first call runs a refinement twice.
  for (const [library, zod, wrap, extraRuns] of [
    ['zod 4', z, echo, 0],
    ['zod 3', z3, fromZod3, 1],
  ] as any) {
    it(`fails only its call if an async refinement of ${library} rejects`, async () => {
      const lookUp = sinon.stub().rejects(new Error('database down'));
      const agent = testAgent(
        appWith(echo, {
          input: wrap(zod.object({ id: zod.string().refine(async () => lookUp()) })),
        }),
      );
      expect(await failureOf(agent.call('run', { id: 'a' }))).to.include({
        code: ErrorCode.HandlerError,
        message: 'database down',
      });
      await failureOf(agent.call('run', { id: 'b' }));
      expect(lookUp.callCount).to.equal(2 + extraRuns);
    });
  }
});

describe('an output schema', () => {
  const output = z.object({ name: z.string(), at: z.date().optional() });
  const user = { name: 'Ada', passwordHash: 'secret' };

  it('is published, and what it forbids is not sent', async () => {
    const agent = testAgent(appWith(() => user, { output }));
    expect((agent.actions[0].outputSchema as any).properties).to.deep.equal({
      name: { type: 'string' },
      at: { type: 'string', format: 'date-time' },
    });
    expect(await agent.call('run')).to.deep.equal({ name: 'Ada' });
  });

  it('sends the parsed value when strict, whatever middleware made of it', async () => {
    expect(
      await testAgent(appWith(() => user, { output, strictOutput: true })).call('run'),
    ).to.deep.equal({
      name: 'Ada',
    });
    expect(
      await testAgent(appWith(() => 1, { output, strictOutput: true, use: [() => user] })).call(
        'run',
      ),
    ).to.deep.equal({ name: 'Ada' });
  });

  it('fails with -32005 and the issues when strict', async () => {
    const { code, data } = await failureOf(
      testAgent(appWith(() => ({}), { output, strictOutput: true })).call('run'),
    );
    expect([code, data[0].path]).to.deep.equal([ErrorCode.HandlerError, ['name']]);
  });
});
