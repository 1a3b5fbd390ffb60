import { readdirSync, readFileSync } from 'node:fs';
import { expect } from 'chai';
import sinon from 'sinon';
import { fromZod3 } from 'tesseron-rx/zod3';
import * as z from 'zod';
import * as mini from 'zod/mini';
import * as z3 from 'zod-3.25';
import * as early4 from 'zod-3.25/v4';
import * as z40 from 'zod-4.0';
import * as z41 from 'zod-4.1';
import * as z43 from 'zod-4.3';
import * as z45 from 'zod-4.5';
import { toIssue } from '../../lib/schema/issues.js';
import { toInputSchema, toValidator } from '../../lib/schema/plain/plain-schema.js';
import { validate } from '../../lib/schema/validate.js';

const ZOD_4: any = { '3.25/v4': early4, '4.0': z40, 4.1: z41, 4.3: z43, 4.5: z45, 'of ours': z };
const ALL = [
  ...Object.entries(ZOD_4).map(([version, zod]) => [version, zod, toValidator]),
  ['3', z3, fromZod3],
] as any[];

const tick = () => new Promise(setImmediate);
const down = new Error('database down');
const throws = () => {
  throw down;
};
const rejects = async () => throws();
const rejectsLater = () => tick().then(throws);
const slowlyPasses = () => tick().then(() => true);
const issuesOf = (schema, value) => (validate(schema, value) as any).issues.map(toIssue);

/** Freezes all that a schema holds. Of its getters it runs only `shape`, which zod needs. */
function deepFreeze(value) {
  if (typeof value !== 'object' || value === null || Object.isFrozen(value)) return value;
  if (Object.hasOwn(value, 'shape')) void value.shape;
  Object.freeze(value);
  for (const key of Reflect.ownKeys(value))
    deepFreeze(Object.getOwnPropertyDescriptor(value, key)!.value);
  return value;
}

for (const [version, zod, wrap] of ALL) {
  describe(`a schema of zod ${version}`, () => {
    const text = zod.string();
    const published = (schema): any => toInputSchema(wrap(schema));
    const fieldOf = (field) => published(zod.object({ field })).properties.field;

    for (const [where, [schema, value]] of Object.entries({
      'before one that throws': [text.refine(rejectsLater).refine(throws), 'a'],
      'after a slow one': [text.refine(slowlyPasses).refine(rejects), 'a'],
      'beside a field that throws': [
        zod.object({ a: text.refine(rejectsLater), b: text.refine(throws) }),
        { a: '', b: '' },
      ],
      'in two fields': [
        zod.object({ a: text.refine(rejectsLater), b: text.refine(rejects) }),
        { a: '', b: '' },
      ],
      'beside a default that throws': [
        zod.object({ a: text.transform(rejectsLater), b: text.default(throws) }),
        { a: '' },
      ],
      'behind a pipe': [text.pipe(text.refine(rejectsLater).refine(rejects)), 'a'],
      'in a union that another member fits': [zod.union([text.refine(rejectsLater), text]), 'a'],
      'in a tuple': [zod.tuple([text.superRefine(rejectsLater), text.transform(throws)]), ['', '']],
      'in a lazy record': [
        zod.lazy(() => zod.record(text, text.refine(rejects))),
        { a: '', b: '' },
      ],
      'under a catch': [text.refine(rejects).catch('b'), 'a'],
    }) as any) {
      it(`fails only its validation if a refinement rejects ${where}`, async () => {
        const validator = wrap(schema);
        for (let round = 0; round < 2; round++) {
          const outcome = await (async () => validate(validator, value))().catch((error) => error);
          expect(outcome).to.equal(down);
        }
        // Mocha fails on an unhandled rejection, which Node reports before an immediate.
        await tick().then(tick);
      });
    }

    it('gives the result of async refinements and transforms', async () => {
      const length = text.refine(async (s) => s !== 'no', 'Taken').transform(async (s) => s.length);
      const schema = wrap(zod.object({ length }));
      expect(await validate(schema, { length: 'abc' })).to.deep.equal({ value: { length: 3 } });
      const { issues }: any = await validate(schema, { length: 'no' });
      expect(issues.map(toIssue)).to.deep.equal([{ message: 'Taken', path: ['length'] }]);
    });

    it('is published and enforced at once when deeply frozen', () => {
      const make = () => {
        const tree = zod.object({ kids: zod.array(zod.lazy(() => tree)) });
        const id = zod
          .string()
          .regex(/^a/)
          .refine((s) => s.length < 3, 'Long')
          .describe('Id');
        return zod.object({ id, size: zod.enum(['s']).default('s'), tree: tree.optional() });
      };
      const frozen = deepFreeze(make());
      expect(published(frozen)).to.deep.equal(published(make()));
      const value = { id: 'a', size: 's', tree: { kids: [{ kids: [] }] } };
      expect(validate(wrap(frozen), value)).to.deep.equal({ value });
      expect(issuesOf(wrap(frozen), { id: 'abc' })).to.deep.equal([
        { message: 'Long', path: ['id'] },
      ]);
    });

    it('makes a default anew for each value', () => {
      let count = 0;
      const schema = wrap(zod.number().default(() => ++count));
      const [first, second]: any[] = [validate(schema, undefined), validate(schema, undefined)];
      expect(second.value).to.be.greaterThan(first.value);
    });

    it('words its issues as that zod does', () => {
      const schema = zod.object({
        a: text.min(3),
        b: zod.number(),
        c: text.email('Own words'),
        d: zod.enum(['x', 'y']),
        e: zod.array(zod.number().int()).max(1),
        f: zod.instanceof(URL),
      });
      const value = { a: '', c: '', d: 'z', e: [1.5, 2], f: 1 };
      expect(issuesOf(wrap(schema), value)).to.deep.equal(
        schema.safeParse(value).error.issues.map(({ message, path }) => ({ message, path })),
      );
    });

    it('keeps its descriptions', () => {
      const described = text.min(1).describe('What');
      for (const field of [
        described,
        described.optional(),
        text.min(1).optional().describe('What'),
      ])
        expect(fieldOf(field)).to.deep.equal({ type: 'string', minLength: 1, description: 'What' });
    });

    it("publishes both sides' rules for a field that an intersection shares", () => {
      const left = zod.object({ a: text.min(2), b: text }).describe('Left');
      const { properties } = published(left.and(zod.object({ a: text.max(4), b: text })));
      expect(properties).to.deep.equal({
        a: {
          allOf: [
            { type: 'string', minLength: 2 },
            { type: 'string', maxLength: 4 },
          ],
        },
        b: { type: 'string' },
      });
    });

    it('says what each member of a union wanted', () => {
      const to = zod.union([zod.number(), zod.object({ id: zod.union([text, zod.boolean()]) })]);
      const [{ message, path }] = issuesOf(wrap(zod.object({ to })), { to: { id: 1 } });
      expect(path).to.deep.equal(['to']);
      expect(message).to.match(
        /\(1\) expected number.*\(2\) id: .*expected string.*expected boolean/i,
      );
    });

    it('names the discriminators of a union', () => {
      const members = ['circle', 'square'].map((kind) => zod.object({ kind: zod.literal(kind) }));
      const [issue] = issuesOf(wrap(zod.discriminatedUnion('kind', members)), { kind: 'x' });
      expect(issue.message).to.match(/circle.*square/);
    });

    it('refuses an instance or a literal that JSON cannot meet', () => {
      for (const [field, type] of [
        [zod.instanceof(Date), 'date'],
        [zod.instanceof(Date).describe('When').optional(), 'date'],
        [zod.instanceof(Map), 'map'],
        [zod.instanceof(URL), 'URL'],
        [zod.literal(1n), 'bigint'],
        [zod.literal(Infinity), 'number that is not finite'],
      ])
        expect(() => fieldOf(field)).to.throw(
          `field "field" is a ${type}, which JSON cannot carry`,
        );
    });

    it('publishes an instance that JSON or a preprocessor makes', () => {
      expect(fieldOf(zod.instanceof(Object))).to.deep.equal({});
      const date = zod.preprocess((given) => new Date(given), zod.instanceof(Date));
      expect(fieldOf(date)).to.include({ type: 'string', format: 'date-time' });
    });

    it('stays small with one part used 4 times on each of 12 levels', () => {
      let part = zod.object({ leaf: text });
      for (let level = 0; level < 12; level++)
        part = zod.object({ a: part, b: part, c: part, d: part });
      const schema = published(part);
      expect(JSON.stringify(schema).length).to.be.lessThan(50_000);
      expect(issuesOf(toValidator(schema), { a: { b: 1 } })).to.deep.include({
        path: ['a', 'b'],
        message: 'Expected "object", received "number"',
      });
    });
  });
}

for (const [version, zod] of Object.entries<any>(ZOD_4)) {
  describe(`a schema of zod ${version}`, () => {
    it('keeps its titles and examples', () => {
      const notes = { title: 'Name', examples: ['Ada'] };
      const { properties }: any = toInputSchema(zod.object({ a: zod.string().meta(notes) }));
      expect(properties.a).to.deep.equal({ type: 'string', ...notes });
    });

    it('publishes a nullable field as a union, not as a list of types', () => {
      const { properties }: any = toInputSchema(zod.object({ a: zod.string().nullable() }));
      expect(properties.a).to.deep.equal({ anyOf: [{ type: 'string' }, { type: 'null' }] });
    });

    it('leaves the keys of a partial record optional', () => {
      const schema = zod.partialRecord(zod.enum(['a', 'b']), zod.number());
      expect(validate(schema, { a: 1 })).to.deep.equal({ value: { a: 1 } });
    });

    it('uses the error map of its own zod', () => {
      zod.config({ customError: () => 'Non' });
      try {
        expect(issuesOf(zod.string(), 1)).to.deep.equal([{ message: 'Non', path: [] }]);
      } finally {
        zod.config({ customError: undefined });
      }
    });

    it('guards a part that holds itself through a getter', async () => {
      const leaf = zod.object({ kind: zod.literal('leaf'), id: zod.string().refine(rejectsLater) });
      const node = zod.discriminatedUnion('kind', [
        leaf,
        zod.object({
          kind: zod.literal('branch'),
          get kids() {
            return zod.array(zod.union([node, zod.any()]));
          },
        }),
      ]);
      const value = { kind: 'branch', kids: [{ kind: 'leaf', id: '' }] };
      expect(await (validate(node, value) as any).catch((error) => error)).to.equal(down);
    });
  });
}

describe('a zod 4 schema', () => {
  it('runs an async refinement once', async () => {
    const lookUp = sinon.stub().resolves(true);
    await validate(z.string().refine(lookUp), 'a');
    expect(lookUp.callCount).to.equal(1);
  });

  it('throws at once what a synchronous refinement throws', () => {
    expect(() => validate(z.string().refine(throws), 'a')).to.throw(down);
  });

  it('fails without waiting for a field that hangs', async () => {
    const schema = z.tuple([z.any().refine(() => new Promise(() => {})), z.any().refine(rejects)]);
    expect(await (validate(schema, [1, 2]) as any).catch((error) => error)).to.equal(down);
  });

  it("keeps the app's own message for a union", () => {
    const [{ message }] = issuesOf(z.union([z.string(), z.number()], 'Text or a number'), true);
    expect(message).to.equal('Text or a number');
  });

  it('publishes only the values of a literal that JSON can meet', () => {
    const { properties }: any = toInputSchema(z.object({ a: z.literal(['a', 1n]) }));
    expect(properties.a).to.deep.equal({ enum: ['a'] });
  });

  it('stays the one that its id stands for', () => {
    const schema = mini.object({}).check(mini.meta({ id: 'Registered' }));
    toInputSchema(schema);
    expect((z.globalRegistry as any)._idmap.get('Registered')).to.equal(schema);
    z.globalRegistry.remove(schema);
  });
});

describe("zod's insides", () => {
  it('are touched by one file', () => {
    const lib = new URL('../../lib/', import.meta.url);
    const touching = (readdirSync(lib, { recursive: true }) as string[]).filter(
      (file) =>
        file.endsWith('.ts') && /\b_(zod|def)\b/.test(readFileSync(new URL(file, lib), 'utf8')),
    );
    expect(touching.map((file) => file.replace('\\', '/'))).to.deep.equal([
      'schema/zod/zod-internals.ts',
    ]);
  });
});
