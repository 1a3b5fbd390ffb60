import { toStandardJsonSchema } from '@valibot/to-json-schema';
import { type } from 'arktype';
import { expect } from 'chai';
import { action } from 'tesseron-rx';
import * as v from 'valibot';
import { toIssue } from '../../lib/schema/issues.js';
import { toValidator } from '../../lib/schema/plain/plain-schema.js';

const defining = (input) => () => action({ name: 'book', input, handler: () => null });
const valibot = (a) => toStandardJsonSchema(v.object({ a }));

function nested(leaf, objectOf) {
  let part = leaf;
  for (let level = 0; level < 12; level++) part = objectOf({ a: part, b: part, c: part, d: part });
  return part;
}

describe('ArkType and Valibot', () => {
  it('have an instance or a literal that JSON cannot meet refused', () => {
    for (const input of [type({ a: type.instanceOf(URL) }), valibot(v.instance(URL))])
      expect(defining(input)).to.throw('field "a" is a URL');
    for (const input of [type({ a: '1n' }), valibot(v.literal(1n))])
      expect(defining(input)).to.throw('field "a" is a bigint');
  });

  it('say what each member of a union wanted', () => {
    const union = v.union([v.object({ id: v.number() }), v.object({ name: v.string() })]);
    expect(toIssue(v.safeParse(union, {}).issues![0]).message).to.match(/\(1\) id: .*\(2\) name: /);
  });
});

describe('a schema that is too large to publish', () => {
  it('is refused, naming the action and the limit', () => {
    expect(defining(valibot(nested(v.string(), v.object)))).to.throw(/^Action "book".*1 MiB/);
  });

  it('is refused if it is plain JSON Schema', () => {
    const schema = nested({}, (properties) => ({ type: 'object', properties }));
    expect(() => toValidator(schema)).to.throw('limit of 1 MiB');
  });
});
