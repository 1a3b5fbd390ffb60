import { expect } from 'chai';
import { action } from 'tesseron-rx';
import * as z from 'zod';
import { publishedSchema } from '../../lib/tools/listing/published-schema.js';

const publishedFor = (shape) =>
  publishedSchema(action({ name: 'run', input: z.object(shape), handler() {} }).inputSchema);
const fieldFor = (field) => publishedSchema({ properties: { field } }).properties.field;

describe('publishedSchema', () => {
  it('gives fields legal names, at every depth', () => {
    const { properties, required } = publishedFor({
      $top: z.number(),
      'a.b-c': z.array(z.object({ 'filter[name]': z.string() })),
    });
    expect(required).to.deep.equal(['top', 'a.b-c']);
    expect(properties).to.have.keys(required);
    expect(properties['a.b-c'].items).to.deep.include({
      properties: { filter_name: { type: 'string' } },
      required: ['filter_name'],
    });
  });

  it('keeps names apart, whatever their order', () => {
    const fields = [
      ['@top', { title: '@' }],
      ['top', { title: '' }],
      ['$top', { title: '$' }],
    ];
    for (const entries of [fields, fields.toReversed()]) {
      expect(publishedSchema({ properties: Object.fromEntries(entries) }).properties).to.deep.equal(
        {
          top: { title: '' },
          top_2: { title: '$' },
          top_3: { title: '@' },
        },
      );
    }
  });

  it('describes a field whose name could not be kept', () => {
    const long = 'l'.repeat(65);
    const properties = { 名前: { description: 'Who' }, année: {}, [long]: {} };
    expect(publishedSchema({ properties }).properties).to.deep.equal({
      field: { description: '名前: Who' },
      annee: { description: 'année' },
      ['l'.repeat(58)]: { description: long },
    });
  });

  it('renames in definitions, references and every list of names', () => {
    const schemaWith = (name, $ref, $defs = {}) => ({
      type: 'object',
      properties: { [name]: { $ref: '#/$defs/node' }, same: { $ref } },
      propertyNames: { enum: [name, 'same'] },
      dependentRequired: { [name]: ['same'], same: [name] },
      $defs: {
        node: { properties: { [name]: { $ref: '#/$defs/node' } }, anyOf: [{ required: [name] }] },
        ...$defs,
      },
    });
    expect(publishedSchema(schemaWith('a/ b', '#/properties/a~1%20b'))).to.deep.equal(
      schemaWith('a_b', '#/$defs/20b', { '20b': { $ref: '#/$defs/node' } }),
    );
  });

  it('leaves out the bounds of z.int(), and keeps real ones', () => {
    expect(publishedFor({ a: z.int(), b: z.array(z.int().min(1)) }).properties).to.deep.equal({
      a: { type: 'integer' },
      b: { type: 'array', items: { type: 'integer', minimum: 1 } },
    });
  });

  it('leaves out patterns with lookarounds, and no others', () => {
    expect(publishedFor({ to: z.email({ pattern: /^(?!\.).+@.+$/ }) }).properties.to).to.deep.equal(
      {
        type: 'string',
        format: 'email',
      },
    );
    for (const pattern of ['(?=a)', '(?!a)', '(?<=a)', '(?<!a)', '\\\\(?=a)', '[\\]](?=a)'])
      expect(fieldFor({ pattern }), pattern).to.deep.equal({});
    for (const pattern of ['(?:a)', '(?<name>a)', '\\(?=', '[(?=]'])
      expect(fieldFor({ pattern })).to.deep.equal({ pattern });
  });

  it('never becomes stricter for a pattern that it left out', () => {
    const ahead = { pattern: '(?=a)' };
    expect(fieldFor({ not: ahead })).to.deep.equal({});
    expect(fieldFor({ if: ahead, then: { maxLength: 1 } })).to.deep.equal({});
    expect(fieldFor({ oneOf: [ahead, { maxLength: 1 }] })).to.deep.equal({
      anyOf: [{}, { maxLength: 1 }],
    });
    expect(
      fieldFor({ patternProperties: { '(?=a)': {} }, additionalProperties: false }),
    ).to.deep.equal({});
  });

  it('takes no field or default for a keyword', () => {
    const properties = JSON.parse(
      '{"pattern":{"default":{"pattern":"(?=a)","properties":{"$a":{}}}},"__proto__":{}}',
    );
    expect(JSON.stringify(publishedSchema({ properties }).properties)).to.equal(
      JSON.stringify(properties),
    );
  });

  it('mends boolean fields and ill-formed text', () => {
    expect([true, false, { title: '\ud83d' }].map(fieldFor)).to.deep.equal([
      {},
      { not: {} },
      { title: '\uFFFD' },
    ]);
  });

  it("works once for a schema, and leaves the app's own as it was", () => {
    const schema = { properties: { $a: { pattern: '(?=a)' } } };
    expect(publishedSchema(schema)).to.equal(publishedSchema(schema));
    expect(schema).to.deep.equal({ properties: { $a: { pattern: '(?=a)' } } });
  });
});
