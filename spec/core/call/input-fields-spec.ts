import { expect } from 'chai';
import { firstValueFrom, identity } from 'rxjs';
import sinon from 'sinon';
import { ErrorCode, localClient } from 'tesseron-rx';
import { testAgent } from 'tesseron-rx/testing';
import * as z from 'zod';
import { appWith, failureOf, validator } from '../../support/apps.js';

const echo = (input, given, settings = {}) =>
  testAgent(appWith(identity, { input, ...settings })).call('run', given);

describe("a field's name", () => {
  const input = z.object({
    dryRun: z.boolean().default(false),
    rows: z.array(z.object({ unit_price: z.number() })).optional(),
  });

  it('is repaired if it differs only by case, _ or -, at any depth', async () => {
    for (const name of ['dry_run', 'dry-run', 'DRY_RUN', 'dryrun', 'DryRun'])
      expect(await echo(input, { [name]: true, Rows: [{ unitPrice: 2 }] })).to.deep.equal({
        dryRun: true,
        rows: [{ unit_price: 2 }],
      });
  });

  it('is repaired in a union, a strict object and a plain schema', async () => {
    const mode = z.discriminatedUnion('kind', [
      z.strictObject({ kind: z.literal('a'), dryRun: z.boolean() }),
      z.object({ kind: z.literal('b') }),
    ]);
    expect(await echo(z.object({ mode }), { mode: { Kind: 'a', dry_run: true } })).to.deep.equal({
      mode: { kind: 'a', dryRun: true },
    });
    const plain = { type: 'object', properties: { dryRun: { type: 'boolean' } } };
    expect(await echo(plain, { dry_run: true })).to.deep.equal({ dryRun: true });
  });

  it('stays if the schema has it too, or it is a key of a record', async () => {
    const both = z.object({ id: z.int(), _id: z.int(), tags: z.record(z.string(), z.int()) });
    const given = { id: 1, _id: 2, tags: { a_b: 1, aB: 2 } };
    expect(await echo(both, given)).to.deep.equal(given);
  });

  it('is refused if it has two readings, or contradicts its twin', async () => {
    const twins = z.object({ userId: z.int().optional(), user_id: z.int().optional() });
    expect((await failureOf(echo(twins, { UserID: 1 }))).message).to.include(
      'UserID: may mean userId or user_id',
    );
    expect((await failureOf(echo(input, { dryRun: false, dry_run: true }))).message).to.include(
      'dry_run: also given as dryRun',
    );
    expect(await echo(input, { dryRun: true, dry_run: true })).to.deep.equal({ dryRun: true });
  });
});

describe('a destructive action', () => {
  const destructive = { annotations: { destructive: true } };
  const input = z.object({ id: z.int(), options: z.object({ hard: z.boolean() }).optional() });

  for (const [what, schema, given, path] of [
    ['at the root', input, { id: 1, preview: true }, ['preview']],
    ['further in', input, { id: 1, options: { hard: true, test: true } }, ['options', 'test']],
    ['where it has no fields', z.object({}), { preview: true }, ['preview']],
    ['where it has no input', undefined, { preview: true }, ['preview']],
    ['of a plain schema', { properties: { id: {} } }, { preview: true }, ['preview']],
  ])
    it(`refuses an argument that it would ignore, ${what}`, async () => {
      const handler = sinon.spy();
      const agent = testAgent(appWith(handler, { input: schema, ...destructive }));
      const { code, data } = await failureOf(agent.call('run', given));
      expect([code, data[0].path, handler.called]).to.deep.equal([
        ErrorCode.InputValidation,
        path,
        false,
      ]);
    });

  it('takes what its schema leaves open, a misspelled name, and the field of Gemini CLI', async () => {
    for (const open of [z.looseObject({ id: z.int() }), { type: 'object' }])
      expect(await echo(open, { id: 1, more: 2 }, destructive)).to.deep.equal({ id: 1, more: 2 });
    const undescribed = {
      '~standard': { ...validator((value) => ({ value }))['~standard'], jsonSchema: undefined },
    };
    expect(await echo(undescribed, { more: 2 }, destructive)).to.deep.equal({ more: 2 });
    expect(await echo(input, { ID: 1, wait_for_previous: true }, destructive)).to.deep.equal({
      id: 1,
    });
  });
});

describe("a plain schema's default", () => {
  const flag = { type: 'boolean', default: true };

  it('is applied where the field is left out, at any depth', async () => {
    const schema = {
      type: 'object',
      properties: {
        dryRun: flag,
        kept: flag,
        rows: { type: 'array', items: { $ref: '#/$defs/row' } },
        maybe: { anyOf: [{ $ref: '#/$defs/row' }, { type: 'null' }] },
      },
      allOf: [{ properties: { limit: { $ref: '#/$defs/limit' } } }],
      $defs: { row: { type: 'object', properties: { flag } }, limit: { default: 10 } },
    };
    expect(await echo(schema, { kept: false, rows: [{}], maybe: {} })).to.deep.equal({
      dryRun: true,
      kept: false,
      rows: [{ flag: true }],
      maybe: { flag: true },
      limit: 10,
    });
  });

  it('is that of the member of a union that the input is', async () => {
    const member = (kind, size) => ({
      properties: { kind: { const: kind }, size: { default: size } },
      required: ['kind'],
    });
    const schema = { properties: { box: { oneOf: [member('s', 1), member('l', 9)] } } };
    expect(await echo(schema, { box: { kind: 'l' } })).to.deep.equal({
      box: { kind: 'l', size: 9 },
    });
  });

  it('is a fresh value each time, is never of the wrong type, and does not recur', async () => {
    const input = {
      type: 'object',
      properties: {
        tags: { type: 'array', default: [] },
        name: { type: 'string', default: null },
        child: { $ref: '#', default: {} },
      },
    };
    const agent = testAgent(appWith((given) => (given.tags.push(1), given), { input }));
    for (let calls = 0; calls < 2; calls++)
      expect(await agent.call('run')).to.deep.equal({ tags: [1], child: { tags: [] } });
  });

  it('is the one beside a reference, is filled in itself, and may be a text that spells its value', async () => {
    const input = {
      type: 'object',
      properties: {
        dryRun: { $ref: '#/$defs/flag', default: true },
        options: {
          type: 'object',
          default: {},
          properties: { limit: { type: 'integer', default: '10' } },
        },
      },
      $defs: { flag: { type: 'boolean', default: false } },
    };
    expect(await echo(input, {})).to.deep.equal({ dryRun: true, options: { limit: 10 } });
  });
});

describe('a field that only some cases of a schema have', () => {
  const destructive = { annotations: { destructive: true } };
  const id = z.string();

  it('stops a destructive action if the validator dropped it', async () => {
    const given = { target: { id: '1', dryRun: true } };
    for (const target of [
      z.union([z.object({ id }), z.object({ id, dryRun: z.boolean() })]),
      z.object({}),
    ]) {
      const { message } = await failureOf(echo(z.object({ target }), given, destructive));
      expect(message).to.include('target.dryRun: this action has no such argument');
    }
    const keeping = z.union([z.object({ id, dryRun: z.boolean() }), z.object({ id })]);
    expect(await echo(z.object({ target: keeping }), given, destructive)).to.deep.equal(given);
  });

  it('is known, and respelled, if a condition declares it', async () => {
    const branch = { properties: { dryRun: { type: 'boolean' } } };
    const base = { type: 'object', properties: { kind: {} } };
    for (const input of [
      { ...base, if: { required: ['kind'] }, then: branch },
      { ...base, allOf: [{ if: { required: ['other'] }, else: branch }] },
      { ...base, dependentSchemas: { kind: branch } },
    ])
      expect(await echo(input, { kind: 1, dry_run: true }, destructive)).to.deep.equal({
        kind: 1,
        dryRun: true,
      });
  });

  it('keeps a name such as _id where any field is welcome', async () => {
    const given = { id: 'a', _id: 'a' };
    expect(await echo(z.looseObject({ id }), given)).to.deep.equal(given);
    expect(await echo(z.looseObject({ id: id.optional() }), { _id: 'b' })).to.deep.equal({
      _id: 'b',
    });
  });

  it('is left out if it is blank, unless every case requires it', async () => {
    const integer = { type: 'integer' };
    const input = {
      type: 'object',
      properties: { a: integer, b: integer },
      oneOf: [{ required: ['a'] }, { required: ['b'] }],
    };
    const client = localClient(appWith(identity, { input }));
    for (const b of ['', null])
      expect(await firstValueFrom(client.call$('run', { a: 1, b }))).to.deep.equal({ a: 1 });
  });
});
