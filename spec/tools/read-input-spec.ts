import { expect } from 'chai';
import fc from 'fast-check';
import { action } from 'tesseron-rx';
import * as z from 'zod';
import { readField, readInput } from '../../lib/tools/read-input.js';

const schemaOf = (input) => action({ name: 'run', input, handler() {} }).inputSchema;
const read = (shape, args) => readInput(schemaOf(z.object(shape)), args);
const repaired = (field, given) => read({ field }, { field: given }).input.field;

describe('readInput', () => {
  it('reads a string as the value that it spells', () => {
    for (const [field, given, value] of [
      [z.number(), '0.6', 0.6],
      [z.number(), '.6', 0.6],
      [z.number(), ' -.25', -0.25],
      [z.number(), ' -1.50e2\n', -150],
      [z.number(), '9007199254740991', 9007199254740991],
      [z.int(), '0', 0],
      [z.boolean(), 'true', true],
      [z.boolean(), 'False ', false],
      [z.number().nullable(), 'null', null],
      [z.literal([1, 2]), '2', 2],
      [z.union([z.literal('auto'), z.number()]), '5', 5],
      [z.array(z.string()), '["9007199254740993"]', ['9007199254740993']],
      [z.object({ n: z.number() }), '{"n":"1"}', { n: 1 }],
    ])
      expect(repaired(field, given), given).to.deep.equal(value);
  });

  it('leaves what fits already, or has no one reading', () => {
    for (const [field, given] of [
      [z.string(), '007'],
      [z.string(), '{"a":1}'],
      [z.string(), 42],
      [z.union([z.string(), z.number()]), '42'],
      [z.string().nullable(), 'null'],
      [z.unknown(), '42'],
      [z.enum(['1', '2']), '1'],
      ...['12abc', '', ' ', '007', '0x10', '1,000', 'NaN', 'true'].map((it) => [z.number(), it]),
      ...['.', '-.', '.1.2'].map((it) => [z.number(), it]),
      ...['1', 'yes'].map((it) => [z.boolean(), it]),
      ...['a', '1', '{}'].map((it) => [z.array(z.string()), it]),
    ])
      expect(repaired(field, given)).to.equal(given);
  });

  it('refuses a number that would be rounded, naming the field', () => {
    for (const n of ['9007199254740993', '0.12345678901234567891', '1e400', '1e-400']) {
      expect(() => read({ a: z.array(z.coerce.number()) }, { a: [n] }))
        .to.throw(`a.0: ${n} cannot be held exactly`)
        .with.property('code', -32004);
      expect(() => read({ a: z.array(z.number()) }, { a: `[1,${n}]` })).to.throw(`a: ${n} cannot`);
    }
  });

  it('reads JSON in a string that holds millions of escapes', () => {
    const lines = '\n'.repeat(5e6);
    const [text] = repaired(z.array(z.string()), JSON.stringify([lines]));
    expect(text).to.have.length(lines.length);
  });

  it('refuses JSON in a string that nests too deep', () => {
    const deep = '['.repeat(65) + ']'.repeat(65);
    expect(() => repaired(z.array(z.unknown()), deep)).to.throw('only 64 levels');
    expect(repaired(z.array(z.unknown()), JSON.stringify(Array(99).fill([])))).to.have.length(99);
  });

  it('takes null as absent only for an optional field that cannot be null', () => {
    const shape = {
      optional: z.string().optional(),
      defaulted: z.number().default(1),
      nullable: z.string().nullish(),
      any: z.unknown().optional(),
      required: z.string(),
    };
    const nulls = Object.fromEntries(Object.keys(shape).map((name) => [name, null]));
    expect(read(shape, nulls)).to.deep.equal({
      input: { nullable: null, any: null, required: null },
      ignored: [],
    });
    const open = { properties: { a: { type: 'string', nullable: true } } };
    expect(readInput(open, { a: null }).input).to.deep.equal({ a: null });
  });

  it('repairs inside lists, tuples, records and intersections', () => {
    expect(repaired(z.array(z.object({ n: z.int() })), [{ n: '1' }])).to.deep.equal([{ n: 1 }]);
    expect(repaired(z.tuple([z.string(), z.int()]), ['1', '2'])).to.deep.equal(['1', 2]);
    expect(repaired(z.record(z.string(), z.int()), { a: '1' })).to.deep.equal({ a: 1 });
    const both = z.intersection(z.object({ a: z.int() }), z.object({ b: z.boolean() }));
    expect(repaired(both, { a: '1', b: 'true' })).to.deep.equal({ a: 1, b: true });
  });

  it('repairs by the member of a union that the tag or the fields pick', () => {
    const tagged = z.discriminatedUnion('v', [
      z.object({ v: z.literal(1), id: z.string() }),
      z.object({ v: z.literal(2), id: z.number() }),
    ]);
    expect(repaired(tagged, { v: '1', id: '7' })).to.deep.equal({ v: 1, id: '7' });
    expect(repaired(tagged, { v: 2, id: '7' })).to.deep.equal({ v: 2, id: 7 });
    const untagged = z.union([
      z.object({ a: z.null(), id: z.string() }),
      z.object({ id: z.number() }),
    ]);
    expect(repaired(untagged, { id: '7' })).to.deep.equal({ id: 7 });
    expect(repaired(untagged, { a: null, id: '7' })).to.deep.equal({ a: null, id: '7' });
  });

  it('leaves a string that an open member of a union takes', () => {
    const field = z.union([z.object({ id: z.number() }), z.record(z.string(), z.string())]);
    expect(repaired(field, { id: '7' })).to.deep.equal({ id: '7' });
  });

  it('repairs by a pattern of keys only where no other key is allowed', () => {
    const schema = { patternProperties: { '^x': { type: 'number' } } };
    expect(readInput(schema, { y: '1' }).input).to.deep.equal({ y: '1' });
    const closed = { ...schema, additionalProperties: false };
    expect(readInput(closed, { x: '1' }).input).to.deep.equal({ x: 1 });
  });

  it('follows recursive references', () => {
    const node = z.object({ $n: z.number(), next: z.lazy(() => node).optional() });
    expect(repaired(node, { n: '1', next: '{"n":"2","next":null}' })).to.deep.equal({
      $n: 1,
      next: { $n: 2 },
    });
  });

  it('reads a deep value of a recursive union without doubling its cases', () => {
    const member = () => ({ type: 'object', properties: { next: { $ref: '#/$defs/node' } } });
    const $defs = { node: { anyOf: [member(), member(), { type: 'number' }] } };
    const chain = (end) => JSON.parse(`${'{"next":'.repeat(60)}${end}${'}'.repeat(60)}`);
    expect(readInput({ ...member(), $defs }, chain('"1"')).input).to.deep.equal(chain('1'));
  });

  it('leaves input alone where the schema is broken', () => {
    for (const a of [{ $ref: '#/properties/a' }, { $ref: '#/no/%' }, { anyOf: 1, enum: 1 }, 5])
      expect(readInput({ properties: { a } }, { a: '1' }).input).to.deep.equal({ a: '1' });
  });

  it('gives up on unions that multiply without end', () => {
    const a = { allOf: Array(40).fill({ anyOf: [{ minimum: 1 }, { maximum: 2 }] }) };
    expect(readInput({ properties: { a } }, { a: 1 }).input).to.deep.equal({ a: 1 });
  });

  it('maps published names back, and takes the original ones too', () => {
    const shape = { $top: z.int(), tags: z.record(z.string(), z.int()).optional() };
    expect(read(shape, { top: '1', tags: { top: 2 } })).to.deep.equal({
      input: { $top: 1, tags: { top: 2 } },
      ignored: [],
    });
    expect(read(shape, { $top: 1 }).input).to.deep.equal({ $top: 1 });
    expect(() => read(shape, { top: 1, $top: 2 })).to.throw('given twice');
  });

  it('maps back the fixed keys of a record, where they share a stand-in', () => {
    const shape = { $top: z.int(), by: z.partialRecord(z.enum(['$top']), z.int()) };
    expect(read(shape, { top: 1, by: { top: 2 } }).input).to.deep.equal({
      $top: 1,
      by: { $top: 2 },
    });
  });

  it("drops Gemini CLI's wait_for_previous, unless the app has such a field", () => {
    const args = { wait_for_previous: true };
    for (const input of [z.strictObject({}), z.object({ a: z.int().optional() })])
      expect(readInput(schemaOf(input), args)).to.deep.equal({ input: {}, ignored: [] });
    expect(read({ wait_for_previous: z.boolean() }, args).input).to.deep.equal(args);
    expect(repaired(z.looseObject({}), args)).to.deep.equal(args);
  });

  it('names the arguments that the app will drop, and still passes them on', () => {
    const shape = { limit: z.int().optional(), $rows: z.array(z.object({ n: z.int() })) };
    expect(read(shape, { limt: 1, constructor: 2, rows: [{ n: 1, m: 2 }] })).to.deep.equal({
      input: { limt: 1, constructor: 2, $rows: [{ n: 1, m: 2 }] },
      ignored: ['limt', 'constructor', 'rows.0.m'],
    });
  });

  it('names none that the app takes or refuses', () => {
    const shape = { a: z.int() };
    for (const schema of [z.looseObject(shape), z.strictObject(shape)].map(schemaOf))
      expect(readInput(schema, { b: 1 }).ignored).to.be.empty;
    const patterned = { properties: { a: {} }, patternProperties: { '^x': { type: 'number' } } };
    expect(readInput(patterned, { x1: 1 }).ignored).to.be.empty;
    expect(readInput({ type: 'object', properties: {} }, { b: 1 }).ignored).to.be.empty;
  });

  it('keeps __proto__ an ordinary key', () => {
    const input = repaired(
      z.record(z.string(), z.object({ n: z.int() })),
      '{"__proto__":{"n":"1"}}',
    );
    expect(JSON.stringify(input)).to.equal('{"__proto__":{"n":1}}');
    expect(input.n).to.be.undefined;
  });

  it('takes no arguments as an empty object', () => {
    expect(read({}, undefined).input).to.deep.equal({});
  });

  it('never changes valid input, and reads any number back exactly', () => {
    const schema = schemaOf(
      z.object({ n: z.number(), s: z.union([z.string(), z.number()]), json: z.json() }),
    );
    const n = fc.double({ noNaN: true, noDefaultInfinity: true }).filter((n) => n !== 0);
    fc.assert(
      fc.property(fc.record({ n, s: fc.json(), json: fc.jsonValue() }), (args) => {
        const { input } = readInput(schema, { ...args, n: String(args.n) });
        expect(JSON.stringify(input)).to.equal(JSON.stringify(args));
      }),
      { seed: 1, numRuns: 200 },
    );
  });
});

describe('readField', () => {
  const schema = schemaOf(z.object({ id: z.string(), page: z.object({ size: z.int() }) }));

  it("reads typed text by its field's schema", () => {
    expect(readField(schema, ['id'], '007')).to.equal('007');
    expect(readField(schema, ['page', 'size'], '7')).to.equal(7);
    expect(readField(schema, ['page'], '{"size":7}')).to.deep.equal({ size: 7 });
  });

  it('leaves it a string for an unknown field', () => {
    expect(readField(schema, ['none', 'at all'], '7')).to.equal('7');
  });
});
