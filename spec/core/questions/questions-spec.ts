import { expect } from 'chai';
import { forkJoin } from 'rxjs';
import sinon from 'sinon';
import { ErrorCode } from 'tesseron-rx';
import {
  accept,
  decline,
  dismiss,
  elicitation,
  error,
  invoke,
  refuse,
  result,
  sampled,
  sampling,
  testAgent,
} from 'tesseron-rx/testing';
import * as z from 'zod';
import { appWith, expectFrames, failureOf } from '../../support/apps.js';

const { match } = sinon;
const i = invoke('run');
const answer = (body) => ({ jsonrpc: '2.0', id: 2, ...body });

describe('sample', () => {
  it('sends the prompt alone, and gives the content as it came', async () => {
    const requests = [];
    const agent = testAgent(
      appWith((_, ctx) => ctx.sample('Hi')),
      { onSample: (request) => (requests.push(request), ' {"a":1} ') },
    );
    expect(await agent.call('run')).to.equal(' {"a":1} ');
    expect(requests).to.deep.equal([{ invocationId: 'inv-1', prompt: 'Hi' }]);
  });

  it('sends maxTokens and the schema when given', () => {
    const options = { maxTokens: 9, jsonSchema: { type: 'array' } };
    expectFrames(
      appWith((_, ctx) => ctx.sample$('Hi', options)),
      'i-a',
      'q-r',
      { i, q: sampling('Hi', options), a: sampled([1]), r: result([1]) },
    );
  });

  it('matches answers to parallel questions by id', () => {
    const app = appWith((_, ctx) => forkJoin([ctx.sample$('a'), ctx.sample$('b')]));
    const frames = {
      i,
      a: sampling('a'),
      b: sampling('b'),
      y: answer({ id: 3, result: { content: 'B' } }),
      x: answer({ result: { content: 'A' } }),
      r: result(['A', 'B']),
    };
    expectFrames(app, 'i---yx', '(ab)-r', frames);
  });

  it('fails with -32006 before any frame if sampling was not negotiated', () => {
    for (const ask of [(ctx) => ctx.sample$('?'), (ctx) => ctx.sampleAs$(z.string(), '?')]) {
      expectFrames(
        appWith((_, ctx) => ask(ctx)),
        'i',
        'e',
        { i, e: error(ErrorCode.SamplingNotAvailable) },
        { capabilities: { sampling: false } },
      );
    }
  });

  it("passes on the gateway's -32008, data included", () => {
    const details = { message: 'Too deep', data: { depth: 4, max: 3 } };
    expectFrames(
      appWith((_, ctx) => ctx.sample$('?')),
      'ia',
      'qe',
      { i, q: sampling('?'), a: refuse(-32008, details), e: error(-32008, details) },
    );
  });
});

describe('sampleAs', () => {
  const app = appWith((_, ctx) =>
    ctx.sampleAs$(z.object({ code: z.string() }), '?', { maxTokens: 5 }),
  );
  const q = sampling('?', {
    maxTokens: 5,
    jsonSchema: { type: 'object', properties: { code: { type: 'string' } }, required: ['code'] },
  });
  const code = 'run ```js\nx\n``` or `y`';
  const json = JSON.stringify({ code });

  for (const [kind, content] of Object.entries({
    'an object': { code },
    'JSON text': ` ${json}\n`,
    'a fence': `\`\`\`json\n${json}\n\`\`\``,
    'a bare fence': `\`\`\`\n${json}\n\`\`\`\n`,
    'a fence with CRLF and capitals': `\`\`\`JSON\r\n${json}\r\n\`\`\`\r\n`,
    'a fence on one line': `\`\`\`json ${json}\`\`\``,
    'a long fence': `\`\`\`\`json\n${json}\n\`\`\`\``,
    'a fence amid prose': `Sure:\n\n\`\`\`json\n${json}\n\`\`\`\nUse it with \`\`\`run\`\`\`.`,
  })) {
    it(`decodes ${kind}, with backticks intact`, () =>
      expectFrames(app, 'ia', 'qr', { i, q, a: sampled(content), r: result({ code }) }));
  }

  for (const [raw, issue] of [
    ['{"code":1}', { message: 'Invalid input: expected string, received number', path: ['code'] }],
    ['Sorry!', { message: 'The reply is not JSON', path: [] }],
  ]) {
    it(`fails with -32005, the issues and the raw text: ${raw}`, () => {
      expectFrames(app, 'ia', 'qe', {
        i,
        q,
        a: sampled(raw),
        e: error(ErrorCode.HandlerError, { data: { issues: [issue], raw } }),
      });
    });
  }
});

describe('confirm', () => {
  const q = elicitation('Sure?', { jsonSchema: { type: 'object', properties: {}, required: [] } });
  const app = appWith((_, ctx) => ctx.confirm$('Sure?'));

  for (const [what, a, confirmed] of [
    ['an accept', accept(), true],
    ['a decline', decline(), false],
    ['a cancel', dismiss(), false],
    ['-32007', refuse(ErrorCode.ElicitationNotAvailable), false],
    ['an answer that the gateway found unfit', refuse(ErrorCode.InvalidParams), false],
    ['an unknown action', answer({ result: { action: 'yes' } }), false],
    ['a null result', answer({ result: null }), false],
    ['no result', answer({}), false],
    ['error: null', answer({ error: null }), false],
  ]) {
    it(`is ${confirmed} on ${what}`, () =>
      expectFrames(app, 'ia', 'qr', { i, q, a, r: result(confirmed) }));
  }

  it('is false, with no frame, for an agent without elicitation', async () => {
    expectFrames(app, 'i', 'r', { i, r: result(false) }, { capabilities: { elicitation: false } });
    expect(
      await testAgent(
        appWith(async (_, ctx) => ((await ctx.confirm('?')) ? 'deleted' : 'kept')),
      ).call('run'),
    ).to.equal('kept');
  });

  it("fails on a fault that is not the user's answer", () => {
    expectFrames(app, 'ia', 'qe', {
      i,
      q,
      a: refuse(ErrorCode.InternalError),
      e: error(ErrorCode.InternalError),
    });
  });

  it('needs its one required boolean to be true when strict', () => {
    const strict = appWith((_, ctx) => ctx.confirm$('Sure?', { strict: true }));
    const jsonSchema = {
      type: 'object',
      properties: { confirmed: { type: 'boolean', title: 'Confirm' } },
      required: ['confirmed'],
    };
    for (const [value, confirmed] of [
      [{ confirmed: true }, true],
      [{ confirmed: false }, false],
      [{ confirmed: 'true' }, false],
      [{}, false],
      [undefined, false],
    ]) {
      expectFrames(strict, 'ia', 'qr', {
        i,
        q: elicitation('Sure?', { jsonSchema }),
        a: accept(value),
        r: result(confirmed),
      });
    }
  });
});

describe('elicit', () => {
  const asking = (jsonSchema?) => appWith((_, ctx) => ctx.elicit$('Name?', { jsonSchema }));
  const formOf = (field) => ({ type: 'object', properties: { tags: field } });

  it('sends one text field by default, and gives the answer, or null', () => {
    const q = elicitation('Name?', {
      jsonSchema: {
        type: 'object',
        properties: { response: { type: 'string' } },
        required: ['response'],
      },
    });
    const frames = {
      i,
      q,
      a: accept({ response: 'Ada' }),
      d: decline(),
      c: dismiss(),
      r: result({ response: 'Ada' }),
      n: result(null),
    };
    expectFrames(asking(), 'iaidic', 'qrqnqn', frames);
  });

  it('fails with -32007 without the capability', () => {
    expectFrames(
      asking(),
      'i',
      'e',
      { i, e: error(ErrorCode.ElicitationNotAvailable) },
      { capabilities: { elicitation: false } },
    );
  });

  it('sends a raw schema unchanged', () => {
    for (const jsonSchema of [
      formOf({}),
      formOf({ type: null }),
      formOf({ type: [] }),
      formOf({ type: ['string', 'array'], format: 'uuid', default: null }),
      { type: 'object' },
    ]) {
      expectFrames(asking(jsonSchema), 'ia', 'qr', {
        i,
        q: elicitation('Name?', { jsonSchema }),
        a: decline(),
        r: result(),
      });
    }
  });

  it('fails with -32602, naming the property, and sends no frame', () => {
    const e = error(ErrorCode.InvalidParams, {
      message: 'Invalid form: property "tags" must be a string, number, integer or boolean',
    });
    for (const type of ['array', 'object', 'null', 7, ['null', 'string']])
      expectFrames(asking(formOf({ type })), 'i', 'e', { i, e });
  });

  it('refuses a root that is not one plain object', () => {
    const combined = ['oneOf', 'anyOf', 'allOf', 'not'].map((keyword) => ({
      type: 'object',
      [keyword]: [],
    }));
    for (const schema of [null, 'text', [], {}, { type: 'string' }, ...combined])
      expectFrames(asking(schema), 'i', 'e', { i, e: error(ErrorCode.InvalidParams) });
  });
});

describe('elicitAs', () => {
  const schema = z.object({
    note: z.string().nullable().describe('A note'),
    size: z.union([z.literal('s'), z.literal('m')]),
    id: z.uuid().optional(),
    mail: z.email().nullable().default(null),
    count: z.int().positive().max(9).default(1),
    stars: z.literal([1, 2]).optional(),
  });
  const app = appWith((_, ctx) => ctx.elicitAs$(schema, '?'));

  it('derives a form that MCP clients render, and decodes what was left out', () => {
    const properties = {
      note: { type: 'string', description: 'A note' },
      size: { type: 'string', enum: ['s', 'm'] },
      id: { type: 'string' },
      mail: { type: 'string', format: 'email' },
      count: { type: 'integer', default: 1, minimum: 1, maximum: 9 },
      stars: { type: 'number', description: 'One of: 1, 2.' },
    };
    const q = elicitation('?', { jsonSchema: { type: 'object', properties, required: ['size'] } });
    expectFrames(app, 'iaid', 'qrqn', {
      i,
      q,
      a: accept({ size: 's' }),
      r: result({ note: null, size: 's', mail: null, count: 1 }),
      d: decline(),
      n: result(null),
    });
  });

  it('fails with -32005 on an answer that does not fit', async () => {
    const failure = await failureOf(
      testAgent(app, { onElicit: () => ({ action: 'accept', value: { size: 'xl' } }) }).call('run'),
    );
    expect(failure.code).to.equal(ErrorCode.HandlerError);
    expect(failure.data.issues[0].path).to.deep.equal(['size']);
  });

  it('fails with -32602 on a validator that is no flat form', () => {
    const e = error(ErrorCode.InvalidParams, {
      message: 'Invalid form: property "tags" must be a string, number, integer or boolean',
    });
    for (const tags of [z.array(z.string()), z.object({}).nullable()]) {
      expectFrames(
        appWith((_, ctx) => ctx.elicitAs$(z.object({ tags }), '?')),
        'i',
        'e',
        { i, e },
      );
    }
    expectFrames(
      appWith((_, ctx) => ctx.elicitAs$(z.string(), '?')),
      'i',
      'e',
      { i, e: error(ErrorCode.InvalidParams) },
    );
  });
});

describe('a multiple choice', () => {
  const app = appWith((_, ctx) =>
    ctx.elicitAs$(z.object({ tags: z.array(z.enum(['a', 'b'])) }), '?'),
  );

  it('crosses a session as a checkbox for each choice, and takes those or the array', () => {
    const checkbox = (title) => match({ type: 'boolean', title });
    const properties = { 'tags.0': checkbox('a'), 'tags.1': checkbox('b') };
    const q = elicitation('?', { jsonSchema: match({ properties: match(properties) }) as any });
    for (const value of [{ 'tags.0': false, 'tags.1': true }, { tags: ['b'] }])
      expectFrames(app, 'ia', 'qr', { i, q, a: accept(value), r: result({ tags: ['b'] }) });
  });

  it('is refused by a session if it is raw', () => {
    const tags = { type: 'array', items: { type: 'string', enum: ['a'] } };
    const raw = appWith((_, ctx) =>
      ctx.elicit$('?', { jsonSchema: { type: 'object', properties: { tags } } }),
    );
    expectFrames(raw, 'i', 'e', { i, e: error(ErrorCode.InvalidParams) });
  });
});

describe('a deadline that passes while a question is open', () => {
  it('says that the model had not answered, and names timeoutMs', () => {
    const message = 'run timed out after 2 ms: the model had not answered; timeoutMs sets the wait';
    const app = appWith((_, ctx) => ctx.sample$('?'), { timeoutMs: 2 });
    expectFrames(app, 'i', 'q-e', {
      i,
      q: sampling('?'),
      e: error(ErrorCode.Timeout, { message }),
    });
  });
});
