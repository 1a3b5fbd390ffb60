import { isSpecType } from '@modelcontextprotocol/server';
import { expect } from 'chai';
import * as z from 'zod';
import { assertForm, assertTesseronForm } from '../../lib/protocol/form-rules.js';
import { checkAnswer, checkField } from '../../lib/schema/forms/check-answer.js';
import { asCheckboxes } from '../../lib/schema/forms/checkboxes.js';
import { toRenderableForm } from '../../lib/schema/forms/form.js';
import { toJsonSchema } from '../../lib/schema/json-schema.js';

const formOf = (field) => ({ type: 'object', properties: { field }, required: ['field'] });
const rendered = (shape): any => toRenderableForm(toJsonSchema(z.object(shape), 'input')).schema;

function fieldOf(field) {
  const requestedSchema = rendered({ field });
  expect(isSpecType.ElicitRequestFormParams({ message: '', requestedSchema })).to.equal(true);
  return requestedSchema.properties.field;
}

const size = z.union([
  z.literal('s').meta({ title: 'Small' }),
  z.literal('m').describe('Medium'),
  z.literal('l'),
]);
const sizes = [
  { const: 's', title: 'Small' },
  { const: 'm', title: 'Medium' },
  { const: 'l', title: 'l' },
];
const NOT_FLAT = 'Invalid form: property "field" must be a string, number, integer or boolean';

describe('a renderable form', () => {
  it('titles the choices of a union, and does not take their label', () => {
    expect(fieldOf(size)).to.deep.equal({ type: 'string', oneOf: sizes });
  });

  it("keeps a field's own label, inside or outside nullable", () => {
    const label = { title: 'Size', description: 'Of the shirt' };
    for (const field of [
      size.meta(label),
      size.meta(label).nullable(),
      size.nullable().meta(label),
    ])
      expect(fieldOf(field)).to.deep.equal({ type: 'string', ...label, oneOf: sizes });
  });

  it('puts the titles of numbers in the description', () => {
    const level = z.union([z.literal(1).describe('Low'), z.literal(2)]).describe('Level.');
    expect(fieldOf(level).description).to.equal('Level. One of: 1 (Low), 2.');
  });

  it('makes a multiple choice of an array of choices', () => {
    expect(
      fieldOf(
        z
          .array(z.enum(['a', 'b']))
          .min(1)
          .default(['b']),
      ),
    ).to.deep.equal({
      type: 'array',
      items: { type: 'string', enum: ['a', 'b'] },
      minItems: 1,
      default: ['b'],
    });
    expect(fieldOf(z.array(size))).to.deep.equal({ type: 'array', items: { anyOf: sizes } });
  });

  it('refuses any other array', () => {
    for (const field of [z.array(z.string()), z.array(z.literal([1, 2])), z.tuple([size])])
      expect(() => rendered({ field })).to.throw(NOT_FLAT);
  });

  it('is unchanged by being rendered again', () => {
    const form = rendered({ size, more: z.array(size), plain: z.array(z.enum(['a'])) });
    expect(toRenderableForm(form).schema).to.deep.equal(form);
  });

  it('reads enumNames as titles', () => {
    const { schema } = toRenderableForm(formOf({ enum: ['s'], enumNames: ['Small'] }));
    expect(schema).to.deep.equal(formOf({ type: 'string', oneOf: [sizes[0]] }));
  });
});

describe('the rules of a form', () => {
  it('take a type of null or [] for no type', () => {
    for (const type of [null, []]) {
      assertTesseronForm(formOf({ type }));
      expect(toRenderableForm(formOf({ type })).schema).to.deep.equal(formOf({ type: 'string' }));
      expect(checkAnswer(formOf({ type }), { field: 'a' }).issues).to.equal(undefined);
    }
  });

  it("allow a multiple choice, but not on Tesseron's wire", () => {
    const form = rendered({ field: z.array(size) });
    assertForm(form);
    expect(() => assertTesseronForm(form)).to.throw(NOT_FLAT);
    for (const field of [{ type: 'array' }, { type: {} }, { type: [null] }])
      expect(() => assertForm(formOf(field))).to.throw(NOT_FLAT);
  });
});

describe('an answer', () => {
  it("is checked by JSON Schema's rules", () => {
    const email = { type: 'string', format: 'email' };
    const letter = { type: 'string', maxLength: 1 };
    expect(checkField(email, 'a@b.c')).to.equal(undefined);
    expect(checkField(email, 'user@localhost')).to.equal(undefined);
    expect(checkField(email, 'nobody')).to.include('email');
    expect(checkField(letter, '😀')).to.equal(undefined);
    expect(checkField(letter, 'ab')).to.include('too long');
  });

  it('lacks a field that is undefined', () => {
    expect(checkAnswer(formOf({ type: 'string' }), { field: undefined })).to.deep.equal({
      issues: [{ message: 'Required', path: ['field'] }],
    });
  });

  it('is held to the other rules if a pattern cannot be read', () => {
    const field = { type: 'string', pattern: '(', maxLength: 1 };
    expect(checkField(field, 'a')).to.equal(undefined);
    expect(checkField(field, 'ab')).to.include('too long');
  });
});

describe('checkboxes', () => {
  const { schema, collect } = asCheckboxes(
    rendered({
      name: z.string(),
      sizes: z.array(size),
      tags: z
        .array(z.enum(['a', 'b']))
        .default(['b'])
        .describe('Tags'),
    }),
  );

  it('stand for each choice', () => {
    expect(schema).to.deep.equal({
      type: 'object',
      properties: {
        name: { type: 'string' },
        'sizes.0': { type: 'boolean', title: 'Small' },
        'sizes.1': { type: 'boolean', title: 'Medium' },
        'sizes.2': { type: 'boolean', title: 'l' },
        'tags.0': { type: 'boolean', title: 'a', description: 'Tags', default: false },
        'tags.1': { type: 'boolean', title: 'b', description: 'Tags', default: true },
      },
      required: ['name'],
    });
  });

  it('are collected into arrays, where one that is left out has its default', () => {
    expect(collect({ name: 'A', 'sizes.0': false, 'sizes.2': true, 'tags.0': true })).to.deep.equal(
      {
        name: 'A',
        sizes: ['l'],
        tags: ['a', 'b'],
      },
    );
    expect(collect({})).to.deep.equal({ sizes: [] });
  });

  it('take the array too', () => {
    expect(collect({ sizes: ['m'], 'sizes.0': true })).to.deep.equal({ sizes: ['m'] });
  });

  it('do not take what is no boolean for a tick, or for none', () => {
    const answer = collect({ 'sizes.0': 'false' });
    expect(z.object({ sizes: z.array(size) }).safeParse(answer).success).to.equal(false);
  });

  it("refuse a field that has a box's name", () => {
    expect(() => asCheckboxes(rendered({ a: z.array(size), 'a.1': z.string() }))).to.throw('"a.1"');
  });
});
