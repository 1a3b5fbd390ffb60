import { Validator } from '@cfworker/json-schema';
import { reactive } from '@vue/reactivity';
import { expect } from 'chai';
import fc from 'fast-check';
import { firstValueFrom } from 'rxjs';
import { action, localClient, prompt, resource } from 'tesseron-rx';
import { testAgent } from 'tesseron-rx/testing';
import { fromZod3 } from 'tesseron-rx/zod3';
import * as z from 'zod';
import * as z3 from 'zod/v3';
import { toValidator } from '../../../lib/schema/plain/plain-schema.js';
import { validate } from '../../../lib/schema/validate.js';
import { readJson, readNumeral } from '../../../lib/schema/values/numerals.js';
import { publishedSchema } from '../../../lib/tools/listing/published-schema.js';
import { readInput } from '../../../lib/tools/read-input.js';
import { appOf, appWith, failureOf } from '../../support/apps.js';

const holding = (a, rest = {}) => ({ type: 'object', properties: { a }, ...rest });
const defined = (input): any => action({ name: 'run', input, handler: (given) => given });
const takes = (schema, value) => !(validate(toValidator(schema), value) as any).issues;

describe('a plain schema from OpenAPI or an older draft', () => {
  for (const [what, field, published, good, bad] of [
    ['nullable', { type: 'string', nullable: true }, { type: ['string', 'null'] }, null, 1],
    ['a nullable enum', { enum: ['x'], nullable: true }, { enum: ['x', null] }, null, 'y'],
    [
      'a nullable allOf',
      { allOf: [{ type: 'string' }], nullable: true },
      { anyOf: [{ allOf: [{ type: 'string' }] }, { type: 'null' }] },
      null,
      1,
    ],
    [
      'a boolean exclusiveMinimum',
      { minimum: 0, exclusiveMinimum: true },
      { exclusiveMinimum: 0 },
      1,
      0,
    ],
    ['required: false', { type: 'string', required: false }, { type: 'string' }, undefined, 1],
    ['a type in capitals', { type: 'String' }, { type: 'string' }, '', 1],
    [
      'a tuple',
      { items: [{ type: 'string' }], additionalItems: false },
      { items: false, prefixItems: [{ type: 'string' }] },
      ['x'],
      ['x', 1],
    ],
    [
      'dependencies',
      { dependencies: { x: ['y'] } },
      { dependentRequired: { x: ['y'] } },
      { x: 1, y: 1 },
      { x: 1 },
    ],
    [
      'a pattern that the u flag refuses',
      { pattern: '^a\\-b\\_$' },
      { pattern: '^a\\-b\\_$' },
      'a-b_',
      'ab',
    ],
  ] as const)
    it(`has ${what} in today's words, at any depth, and enforces that`, () => {
      const { inputSchema } = defined(holding({ type: 'array', items: holding(field) }));
      expect(inputSchema.properties.a.items.properties.a).to.deep.equal(published);
      expect([good, bad].map((a) => takes(inputSchema, { a: [{ a }] }))).to.deep.equal([
        true,
        false,
      ]);
    });

  it('makes required: true in a field a rule of its object', () => {
    expect(defined(holding({ type: 'string', required: true })).inputSchema.required).to.deep.equal(
      ['a'],
    );
  });

  it('takes no example or extension for a schema', () => {
    const example = { id: 'same', $id: 'same', type: 'text' };
    const { inputSchema } = defined({
      type: 'object',
      properties: { a: { example }, b: { example, 'x-sample': example } },
    });
    expect(inputSchema.properties.b).to.deep.equal({ 'x-sample': example, examples: [example] });
  });

  it('has each reference lead to $defs, from the root too', () => {
    const schema = {
      $ref: '#/components/schemas/Pet',
      components: {
        schemas: { Pet: holding({ $ref: '#/components/schemas/Pet' }, { required: [] }) },
      },
    };
    const { inputSchema } = defined(schema);
    expect(Object.keys(inputSchema.$defs)).to.deep.equal(['Pet']);
    expect(publishedSchema(inputSchema).properties).to.deep.equal({ a: { $ref: '#/$defs/Pet' } });
    expect([{ a: { a: {} } }, { a: { a: 1 } }].map((value) => takes(schema, value))).to.deep.equal([
      true,
      false,
    ]);
  });

  it('is refused at definition if it cannot be brought there, with the path', () => {
    for (const [schema, words] of [
      [holding({ items: { type: 'text' } }), 'at #/properties/a/items, type must be one of'],
      [holding({}, { $schema: 'https://example.com/mine' }), 'at #, $schema must name draft'],
      [holding({ minLength: '3' }), 'at #/properties/a, minLength must be a whole number'],
      [holding({ $ref: 'https://example.com/pet.json' }), 'must be defined in the schema'],
      [
        holding({ $ref: '#/$defs/a' }, { $defs: { a: { allOf: [{ $ref: '#/$defs/a' }] } } }),
        'refers to itself without end',
      ],
    ] as const)
      expect(() => defined(schema)).to.throw(words);
  });
});

describe('what is published of a schema', () => {
  const conditional = (kind, needed) => ({
    if: { properties: { kind: { const: kind } } },
    then: { required: [needed] },
  });

  it('has no union at its root, no array without items, and no pattern that an API refuses', () => {
    const properties = {
      list: { type: 'array' },
      dash: { pattern: 'a\\-' },
      letter: { pattern: '\\p{L}' },
    };
    const { inputSchema } = defined({
      type: 'object',
      properties,
      anyOf: [{ required: ['list'] }, { required: ['dash'] }],
    });
    expect(publishedSchema(inputSchema)).to.deep.equal({
      type: 'object',
      properties: { list: { type: 'array', items: {} }, dash: {}, letter: {} },
      required: [],
    });
    expect(
      [{}, { dash: 'b' }, { list: [], letter: '1' }, { dash: 'a-' }].map((value) =>
        takes(inputSchema, value),
      ),
    ).to.deep.equal([false, false, false, true]);
  });

  it('takes what a root allOf of two ifs takes', () => {
    const { inputSchema } = defined({
      allOf: [conditional('card', 'number'), conditional('bank', 'iban')],
    });
    const value = { kind: 'card', number: '1' };
    expect([
      takes(inputSchema, value),
      takes(publishedSchema(inputSchema), value),
      takes(inputSchema, { kind: 'bank' }),
    ]).to.deep.equal([true, true, false]);
  });

  it('never refuses what the app takes, by the verdict of another validator', () => {
    const name = fc.constantFrom('a', 'b');
    const { schema } = fc.letrec<any>((tie) => ({
      schema: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(
          {},
          { type: 'string' },
          { type: 'array' },
          { pattern: '(?=x)' },
          { required: ['a'] },
          { const: 1 },
          { $ref: '#/$defs/odd' },
        ),
        fc.record(
          {
            properties: fc.dictionary(name, tie('schema')),
            additionalProperties: fc.boolean(),
            unevaluatedProperties: fc.boolean(),
          },
          { requiredKeys: ['properties'] },
        ),
        fc
          .tuple(fc.constantFrom('anyOf', 'oneOf', 'allOf'), tie('schema'), tie('schema'))
          .map(([keyword, ...members]) => ({ [keyword]: members })),
        fc.record({ not: tie('schema') }),
        fc.record({ if: tie('schema'), then: tie('schema'), else: tie('schema') }),
      ),
    }));
    const value = fc.dictionary(
      name,
      fc.oneof(fc.constantFrom('x', 'y', 1, []), fc.dictionary(name, fc.constantFrom('x', 'y', 1))),
    );
    fc.assert(
      fc.property(schema, fc.array(value, { minLength: 5 }), (rules: any, values) => {
        const { inputSchema } = defined({
          ...rules,
          type: 'object',
          $defs: { odd: { pattern: '^\\p{L}(?<!y)' } },
        });
        const taken = values.filter((one) => takes(inputSchema, one));
        const judge =
          taken.length > 0 &&
          new Validator(JSON.parse(JSON.stringify(publishedSchema(inputSchema))), '2020-12');
        for (const one of taken) expect(judge.validate({ ...one }).valid).to.be.true;
      }),
      { seed: 1, numRuns: 600 },
    );
  });
});

describe('the cost of an input', () => {
  /** A value that counts how often its fields are read. */
  function counting(value, reads) {
    if (typeof value !== 'object' || value === null) return value;
    const parts = Array.isArray(value)
      ? value.map((item) => counting(item, reads))
      : Object.fromEntries(
          Object.entries(value).map(([key, part]) => [key, counting(part, reads)]),
        );
    return new Proxy(parts, { get: (target, key) => (reads.count++, target[key]) });
  }
  function readsOf(schema, value) {
    const reads = { count: 0 };
    const { input, inputSchema } = defined(schema);
    expect(
      (validate(input, readInput(inputSchema, counting(value, reads)).input) as any).issues,
    ).to.equal(undefined);
    expect(takes(schema, counting(value, reads))).to.be.true;
    return reads.count;
  }

  it('grows in line with the depth of a recursive oneOf', () => {
    const filter = { $ref: '#/$defs/filter' };
    const group = (op) => ({
      type: 'object',
      properties: { of: { type: 'array', items: filter }, op: { const: op } },
      required: ['op', 'of'],
    });
    const schema = holding(filter, {
      $defs: { filter: { oneOf: [group('and'), group('or'), group('not'), { type: 'string' }] } },
    });
    const deep = (levels) => (levels === 0 ? 'x' : { of: [deep(levels - 1)], op: 'or' });
    expect(readsOf(schema, { a: deep(32) })).to.be.below(2.2 * readsOf(schema, { a: deep(16) }));
  });

  it('grows in line with the number of unique items', () => {
    const rows = (length) => ({ a: Array.from({ length }, (_, id) => ({ id })) });
    const schema = holding({ type: 'array', uniqueItems: true });
    expect(readsOf(schema, rows(3000))).to.be.below(11 * readsOf(schema, rows(300)));
    expect(
      takes(schema, {
        a: [
          { x: 1, y: [2] },
          { y: [2], x: 1 },
        ],
      }),
    ).to.be.false;
  });

  for (const [what, input, item] of [
    ['miss an enum', holding({ type: 'array', items: { enum: ['x'] } }), 0],
    [
      'are empty rows for zod',
      z.object({
        a: z
          .array(z.object({ id: z.int(), name: z.string() }))
          .refine((rows) => rows[999].name.length)
          .nullable(),
      }),
      {},
    ],
    [
      'are empty rows for zod 3',
      fromZod3(z3.object({ a: z3.array(z3.object({ id: z3.number() })) }) as any),
      {},
    ],
  ] as const)
    it(`is -32004 with the first issues, for a flood of items that ${what}`, async () => {
      const { code, data } = await failureOf(
        firstValueFrom(
          localClient(appOf(defined(input))).call$('run', { a: Array(200_000).fill(item) }),
        ),
      );
      expect([code, data.length, data[0].path[1]]).to.deep.equal([-32004, 100, 0]);
    });
});

describe('an answer that is nearly right', () => {
  const fields = {
    n: z.number().optional(),
    coerced: z.coerce.number().optional(),
    text: z.string().optional(),
  };

  it('leaves a blank optional number out, at any depth, and keeps a blank text', () => {
    const { inputSchema } = defined(z.object({ ...fields, rows: z.array(z.object(fields)) }));
    const blank = { n: '', coerced: ' ', text: '' };
    expect(readInput(inputSchema, { ...blank, rows: [blank] }).input).to.deep.equal({
      text: '',
      rows: [{ text: '' }],
    });
  });

  it('is read in the same way from a form, by Tesseron and by a dialog', async () => {
    const app = appWith((_, ctx) => ctx.elicitAs$(z.object({ ...fields, count: z.int() }), '?'));
    const answer = () => ({ action: 'accept' as const, value: { n: '', text: '', count: '3' } });
    expect(await testAgent(app, { onElicit: answer }).call('run')).to.deep.equal({
      text: '',
      count: 3,
    });
    app.useDialog(answer);
    expect(await testAgent(app).call('run')).to.deep.equal({ text: '', count: 3 });
  });

  it('may have half an emoji in a key', async () => {
    const agent = testAgent(
      appOf(defined({ type: 'object', additionalProperties: { type: 'number' } })),
    );
    expect(await agent.call('run', { '\ud83d': 1 })).to.deep.equal({ '\ud83d': 1 });
    expect((await failureOf(agent.call('run', { '\ud83d': 'x' }))).code).to.equal(-32004);
  });

  it('has one rule for numerals', () => {
    for (const [text, number] of Object.entries({
      '+1.50': 1.5,
      '.5': 0.5,
      '1e3': 1000,
      '0.10000000000000001': 0.1,
      '0': 0,
    }))
      expect(readNumeral(text)).to.equal(number);
    for (const text of ['9007199254740993', '1e999', '1e-999', '12345678901234567.89']) {
      expect(() => readNumeral(text)).to.throw('cannot be held exactly');
      expect(() => readJson(`[${text}]`)).to.throw('cannot be held exactly');
    }
  });
});

describe("a definition in Vue's reactive", () => {
  it('works as it does outside', async () => {
    const shape = z.object({ n: z.int() });
    const state = reactive({
      offers: [
        defined(shape),
        prompt({ name: 'p', input: shape, handler: () => 'hi' }),
        resource({ name: 'r', output: shape, read: () => ({ n: 1 }) }),
      ],
    });
    const agent = testAgent(appOf(...state.offers));
    expect([
      await agent.call('run', { n: 1 }),
      (await agent.prompt('p', { n: 1 })).length,
      await agent.read('r'),
    ]).to.deep.equal([{ n: 1 }, 1, { n: 1 }]);
  });
});
