import { toStandardJsonSchema } from '@valibot/to-json-schema';
import { type } from 'arktype';
import { expect } from 'chai';
import { identity, noop } from 'rxjs';
import sinon from 'sinon';
import { testAgent } from 'tesseron-rx/testing';
import { fromZod3 } from 'tesseron-rx/zod3';
import * as v from 'valibot';
import * as z from 'zod';
import * as z3 from 'zod/v3';
import { compileJsonSchema } from '../../lib/schema/plain/check-json.js';
import { appWith, failureOf } from '../support/apps.js';

const agentFor = (input) => testAgent(appWith(identity, { input }));

describe('a huge input with an issue in each row', () => {
  const rows = Array(30_000).fill({});

  it('is refused with its first issues, before a library can collect them all', async () => {
    const check = sinon.fake.resolves(true);
    for (const input of [
      z.object({ rows: z.array(z.object({ a: z.string(), b: z.any().optional().refine(check) })) }),
      toStandardJsonSchema(v.object({ rows: v.array(v.object({ a: v.string() })) })),
      type({ rows: type({ a: 'string' }).array() }),
    ]) {
      const { code, data } = await failureOf(agentFor(input).call('run', { rows }));
      expect([code, data.length, data[0]]).to.deep.equal([
        -32004,
        100,
        { message: 'Required', path: ['rows', 0, 'a'] },
      ]);
    }
    expect(check.called).to.be.false;
  });

  it('is left to the library if only formats differ', async () => {
    const given = { urls: Array(30_000).fill('https://example.com/München') };
    expect(await agentFor(z.object({ urls: z.array(z.url()) })).call('run', given)).to.deep.equal(
      given,
    );
  });
});

describe('a wrong leaf in a deep recursive union', () => {
  it('is refused without a walk of every branch', async () => {
    const node = (op) => z.object({ op: z.literal(op), args: z.array(filter) });
    const filter = z.lazy(() => z.union([node('and'), node('or'), node('not')]));
    let deep: object = { op: 'wrong', args: [] };
    for (let level = 0; level < 24; level++) deep = { op: 'not', args: [deep] };
    const { message } = await failureOf(
      agentFor(z.object({ filter })).call('run', { filter: deep }),
    );
    expect(message).to.include('filter: Fits no member of the union');
  });
});

describe('a pattern', () => {
  const withPattern = (pattern) => ({
    type: 'object',
    properties: { text: { type: 'string', pattern } },
  });

  it('with a flag is never published so that it refuses valid input', async () => {
    const hex = /^[a-f]+$/i;
    for (const input of [
      z.object({ text: z.string().regex(hex) }),
      fromZod3(z3.object({ text: z3.string().regex(hex) })),
      toStandardJsonSchema(v.object({ text: v.pipe(v.string(), v.regex(hex)) })),
    ]) {
      const agent = agentFor(input);
      expect(compileJsonSchema(agent.actions[0].inputSchema as any)({ text: 'ABC' })).to.be.empty;
      expect((await failureOf(agent.call('run', { text: 'XYZ' }))).code).to.equal(-32004);
    }
  });

  it('keeps the meaning of \\p beside a needless escape', async () => {
    const agent = agentFor(withPattern("^[\\p{L}\\' ]+\\-$"));
    expect(await agent.call('run', { text: "José O'Neil-" })).to.deep.equal({
      text: "José O'Neil-",
    });
    expect((await failureOf(agent.call('run', { text: 'p{L}-' }))).code).to.equal(-32004);
  });

  it("is refused at definition if another dialect's escape would be read as a letter", () => {
    for (const pattern of ['^\\p{Alnum}+$', '\\A[a-z]+\\z', '\\h+'])
      expect(() => agentFor(withPattern(pattern))).to.throw('#/properties/text');
    expect(() => agentFor(withPattern('^[\\w-.]+\\\\z$'))).not.to.throw();
  });
});

describe("an output's schema", () => {
  const ann = { name: 'Ann', id: 1, passwordHash: 'x' };
  const sent = (value, output, settings?) =>
    testAgent(appWith(() => value, { output, ...settings })).call('run');

  it("drops what Valibot's objects do not list, also in an intersection", async () => {
    const [named, numbered] = [v.object({ name: v.string() }), v.object({ id: v.number() })];
    expect(await sent(ann, toStandardJsonSchema(named))).to.deep.equal({ name: 'Ann' });
    const both = toStandardJsonSchema(v.intersect([named, numbered]));
    const safe = await sent(ann, both);
    expect(safe).to.deep.equal({ name: 'Ann', id: 1 });
    const { outputSchema } = testAgent(appWith(noop, { output: both })).actions[0];
    expect(compileJsonSchema(outputSchema as any)(safe)).to.be.empty;
  });

  it("keeps a record's entries in an intersection", async () => {
    const [record, named] = [z.record(z.string(), z.string()), z.object({ name: z.string() })];
    const value = { name: 'Ann', city: 'Oslo' };
    for (const output of [z.intersection(record, named), z.intersection(named, record)])
      expect(await sent(value, output)).to.deep.equal(value);
  });

  it('fails an object or a list where it has none, since nothing says which fields are safe', async () => {
    for (const [value, output, words] of [
      [{ owner: ann }, z.object({ owner: z.string() }), 'owner is an object'],
      [[ann], z.object({ name: z.string() }), 'it is an object or a list'],
    ])
      expect((await failureOf(sent(value, output))).message).to.include(words);
  });
});
