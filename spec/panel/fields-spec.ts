import { expect } from 'chai';
import * as z from 'zod';
import { fieldValue } from '../../lib/panel/forms/field-value.js';
import { fieldsOf, WHOLE_VALUE } from '../../lib/panel/forms/fields.js';
import { toInputSchema } from '../../lib/schema/plain/plain-schema.js';

const fieldFor = (validator) => fieldsOf(toInputSchema(z.object({ field: validator })))[0];
const plainField = (field, root = {}) => fieldsOf({ properties: { field }, ...root })[0];
const valueOf = (validator, entered) => fieldValue(fieldFor(validator), entered);

describe("the panel's fields", () => {
  const kinds = {
    text: [z.string(), z.email().optional(), z.string().nullable()],
    number: [z.number(), z.number().nullish()],
    integer: [z.int()],
    checkbox: [z.boolean(), z.boolean().default(true)],
    choice: [z.enum(['a', 'b']), z.literal([1, 2]), z.boolean().optional()],
    choices: [z.array(z.enum(['a', 'b']))],
    json: [
      z.array(z.string()),
      z.object({ a: z.int() }),
      z.union([z.string(), z.number()]),
      z.tuple([z.enum(['a', 'b'])]),
      z.unknown(),
    ],
  };
  for (const [kind, validators] of Object.entries(kinds))
    it(`of kind ${kind} come from the schemas that suit it`, () => {
      expect(validators.map((one) => fieldFor(one).kind)).to.deep.equal(validators.map(() => kind));
    });

  it('have their title, description and default', () => {
    const validator = z.int().default(3).meta({ title: 'Copies', description: 'How many' });
    expect(fieldFor(validator)).to.include({
      label: 'Copies',
      description: 'How many',
      initial: 3,
    });
  });

  it('have the format of their text', () => {
    const formats = [z.iso.date(), z.email().nullable(), z.string()].map(
      (one) => fieldFor(one).format,
    );
    expect(formats).to.deep.equal(['date', 'email', undefined]);
  });

  it('have titled choices, single or multiple', () => {
    const titled = [{ const: 's', title: 'Small' }, { const: 2 }];
    const choices = [
      { label: 'Small', value: 's' },
      { label: '2', value: 2 },
    ];
    expect(plainField({ oneOf: titled }).choices).to.deep.equal(choices);
    expect(plainField({ enum: ['s', 2], enumNames: ['Small'] }).choices).to.deep.equal(choices);
    expect(plainField({ type: 'array', items: { anyOf: titled } }).choices).to.deep.equal(choices);
  });

  it('follow a reference, even one that leads back to itself or nowhere', () => {
    const $defs = { size: { enum: ['s', 'm'] }, loop: { $ref: '#/$defs/loop' } };
    const kindAt = (name) => plainField({ $ref: `#/$defs/${name}` }, { $defs }).kind;
    expect(['size', 'loop', 'missing'].map(kindAt)).to.deep.equal(['choice', 'json', 'json']);
  });

  it('are none for an action without input, and one for an input without names', () => {
    expect(fieldsOf({ type: 'object', properties: {} })).to.deep.equal([]);
    expect(fieldsOf(toInputSchema(z.record(z.string(), z.int())))).to.deep.equal([WHOLE_VALUE]);
    expect(fieldsOf({ type: 'object', anyOf: [{ required: ['a'] }] })).to.deep.equal([WHOLE_VALUE]);
  });
});

describe("a field's value", () => {
  it('is text as it was typed', () => {
    expect(valueOf(z.string(), ' 007 ')).to.equal(' 007 ');
  });

  it('is a number, whatever the spaces around it', () => {
    const numbers = [' 12 ', '-0.5', '.5', '+3', '1E3\n'].map((text) => valueOf(z.number(), text));
    expect(numbers).to.deep.equal([12, -0.5, 0.5, 3, 1000]);
  });

  it('is refused, with the reason, if it would not arrive as it was meant', () => {
    for (const text of ['1,5', '0x10', 'ten', '1 000', 'Infinity'])
      expect(() => valueOf(z.number(), text), text).to.throw('Type a number');
    for (const text of ['9007199254740993', '9007199254740993.0', '1e999', '1e-999'])
      expect(() => valueOf(z.number(), text), text).to.throw(`${text} cannot be held exactly`);
    expect(() => valueOf(z.unknown(), '{"id":12345678901234567890}')).to.throw('held exactly');
    expect(() => valueOf(z.int(), '1.5')).to.throw('whole number');
    expect(() => valueOf(z.array(z.int()), '[1,')).to.throw('This is not JSON: ');
  });

  it('is left out, null, empty or asked for when nothing is entered', () => {
    expect(valueOf(z.string().optional(), '')).to.equal(undefined);
    expect(valueOf(z.int().nullable(), ' ')).to.equal(null);
    expect(valueOf(z.string(), '')).to.equal('');
    expect(valueOf(z.array(z.enum(['a'])), [])).to.deep.equal([]);
    expect(valueOf(z.boolean(), [])).to.equal(false);
    expect(() => valueOf(z.int(), '')).to.throw('Fill this in');
    expect(() => valueOf(z.enum(['a', 'b']), [])).to.throw('Choose one');
  });

  it('stays empty when the user has removed its default', () => {
    expect(valueOf(z.string().default('x'), '')).to.equal('');
    expect(valueOf(z.array(z.enum(['a'])).default(['a']), [])).to.deep.equal([]);
  });
});
