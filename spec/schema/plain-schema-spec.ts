import { expect } from 'chai';
import * as z from 'zod';
import { toJsonSchema } from '../../lib/schema/json-schema.js';
import { toInputSchema, toValidator } from '../../lib/schema/plain/plain-schema.js';
import { validate } from '../../lib/schema/validate.js';

const issuesOf = (schema, value): any => (validate(toValidator(schema), value) as any).issues;
const holding = (a) => ({ type: 'object', properties: { a } });

describe('a plain JSON Schema', () => {
  const text = JSON.stringify({
    $schema: 'http://json-schema.org/draft-07/schema#',
    type: 'object',
    properties: {
      rows: { type: 'array', items: { $ref: '#/definitions/row' } },
      any: { type: 'array' },
    },
    definitions: {
      row: { properties: { 'a/é %': { type: 'number' }, 0: { enum: ['x'] } }, required: ['id'] },
    },
    additionalProperties: false,
  });
  const frozen = JSON.parse(text, (_, value) => Object.freeze(value));

  it('is published as 2020-12, even frozen', () => {
    const { $schema, ...today } = JSON.parse(text.replaceAll('definitions', '$$defs'));
    expect(toInputSchema(toValidator(frozen))).to.deep.equal(today);
    expect(toJsonSchema(toValidator(frozen), 'output')).to.deep.equal(today);
  });

  it('passes a valid value at once', () => {
    const value = { rows: [{ id: 1 }] };
    expect(validate(toValidator(frozen), value)).to.deep.equal({ value });
  });

  it('gives each issue once, at its exact path', () => {
    expect(issuesOf(frozen, { rows: [{ id: 1 }, { 'a/é %': '', 0: 1 }], more: 1 })).to.deep.equal([
      { path: ['rows', 1, 'id'], message: 'Required' },
      { path: ['rows', 1, '0'], message: 'Expected one of ["x"]' },
      { path: ['rows', 1, 'a/é %'], message: 'Expected "number", received "string"' },
      { path: ['more'], message: 'Not allowed' },
    ]);
  });

  it('compares the items of an array only if it is within maxItems', () => {
    const schema = holding({ type: 'array', maxItems: 3, uniqueItems: true });
    const messagesFor = (a) => issuesOf(schema, { a })?.map(({ message }) => message);
    expect(messagesFor([1, 2, 3])).to.equal(undefined);
    expect(messagesFor([{ n: 1 }, 2, { n: 1 }])).to.eql(['Duplicate items at indexes 0 and 2']);
    expect(messagesFor([1, 1, 1, 1])).to.eql(['Array has too many items (4 > 3)']);
  });

  it('says what each member of a union wanted', () => {
    for (const keyword of ['anyOf', 'oneOf']) {
      const union = {
        [keyword]: [{ const: 'all' }, { required: ['id'], additionalProperties: false }],
      };
      expect(issuesOf(holding(union), { a: { x: 1 } })).to.deep.equal([
        {
          path: ['a'],
          message:
            'Fits no member of the union: (1) Expected "all" (2) id: Required; x: Not allowed',
        },
      ]);
    }
  });

  it('says so if several members of a oneOf fit', () => {
    const [issue] = issuesOf({ oneOf: [{}, {}, { type: 'string' }] }, 1);
    expect(issue.message).to.include('2 matches');
  });

  it('names the first of a flood of issues', () => {
    const value = { a: new Array(100_000).fill(0) };
    expect(issuesOf(holding({ items: { type: 'string' } }), value)[0].path).to.deep.equal(['a', 0]);
  });

  it('takes the format url for uri', () => {
    const url = { type: 'string', format: 'url' };
    expect(issuesOf(url, `http://${'a'.repeat(60)}/`)).to.equal(undefined);
    expect(issuesOf(url, 'no url')).to.have.length(1);
  });

  it('follows the draft that it names', () => {
    const $schema = 'http://json-schema.org/draft-04/schema#';
    expect(issuesOf({ $schema, minimum: 5, exclusiveMinimum: true }, 5)).to.have.length(1);
  });

  it('is refused at once if it cannot be enforced', () => {
    expect(() => toValidator(holding({ $ref: '#/nowhere' }))).to.throw('#/nowhere must be defined');
    expect(() => toValidator(holding({ pattern: '(' }))).to.throw('Invalid regular expression');
  });

  it('needs an object at the root of an input', () => {
    expect(() => toInputSchema(toValidator({ type: 'string' }))).to.throw('must be an object');
    expect(toInputSchema(toValidator({ properties: {} }))).to.include({ type: 'object' });
  });

  it('is told from a validator, and from a map of fields', () => {
    const validator = z.object({});
    expect(toValidator(validator)).to.equal(validator);
    const fields = [{ text: z.string() }, { type: z.string() }, { text: { type: 'string' } }];
    for (const wrong of [...fields, holding(z.string()), 'string', [], z.object] as any[])
      expect(() => toValidator(wrong)).to.throw('it is not a validator');
  });
});
