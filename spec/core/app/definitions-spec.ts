import { expect } from 'chai';
import sinon from 'sinon';
import { action, createApp, prompt, resource, session, toolResult } from 'tesseron-rx';
import { testAgent } from 'tesseron-rx/testing';
import { appOf, failureOf } from '../../support/apps.js';
import { afterTest } from '../../support/cleanup.js';

const handler = () => 1;

describe('definitions', () => {
  it('refuse an invalid app id', () => {
    for (const id of [
      '',
      'Todo',
      'my-app',
      '1a',
      'todo\n',
      'tesseron',
      'mcp',
      'system',
      undefined,
    ]) {
      expect(() => createApp({ id, name: 'x' })).to.throw('id must match');
    }
  });

  it('refuse an invalid action name', () => {
    for (const name of ['', 'add todo', 'a.b', 'é', 'a\n', undefined])
      expect(() => action({ name, handler })).to.throw('name must match');
  });

  it('refuse middleware or a dialog that is no function, before any call', () => {
    for (const use of [handler, [[handler]], ['audit']])
      expect(() => action({ name: 'a', handler, use } as any)).to.throw('use must be a list');
    expect(() => appOf().use([handler] as any)).to.throw('use() takes one middleware');
    expect(() => appOf().useDialog(undefined)).to.throw('useDialog() takes a function');
  });

  it('refuse settings that cannot work, and name the definition', () => {
    for (const timeoutMs of [0, -1, NaN, '5'])
      expect(() => action({ name: 'a', timeoutMs, handler } as any)).to.throw(
        'Action "a": timeoutMs',
      );
    expect(() => action({ name: 'a' } as any)).to.throw('handler must be a function');
    expect(() => action({ name: 'a', concurrency: 'switchMap', handler } as any)).to.throw(
      'merge, concat, switch, exhaust',
    );
    expect(() => action({ name: 'a', strictOutput: true, handler })).to.throw(
      'strictOutput needs an output schema',
    );
    expect(() => resource({ name: 'r' })).to.throw(
      'Resource "r": source must be an Observable, or read a function',
    );
    expect(() => appOf({ name: 'a', handler })).to.throw(
      'register() takes an action() or a resource()',
    );
    expect(() => session(appOf(), { limits: { nesting: 0 } })).to.throw(
      'limits.nesting: it must be a positive integer',
    );
    expect(() => session(appOf(), { limits: { depth: 1 } as any })).to.throw(
      'limits.depth: it is not a limit',
    );
  });

  it('warn of a tool name over 45 characters once a gateway connects, on the console by default', () => {
    const warn = sinon.stub(console, 'warn');
    afterTest(() => warn.restore());
    const app = createApp({ id: 'app', name: 'x' });
    app.register(
      action({ name: 'a'.repeat(40), handler }),
      action({ name: 'b'.repeat(41), handler }),
    );
    expect(warn.callCount).to.equal(0);
    testAgent(app).close();
    testAgent(app).close();
    expect(warn.callCount).to.equal(1);
    expect(warn.firstCall.args[1].message).to.include(
      `app__${'b'.repeat(41)} passes 45 characters`,
    );
  });

  it('publish an endless timeout as a number that a timer can hold', () => {
    expect(
      testAgent(appOf(action({ name: 'a', timeoutMs: Infinity, handler }))).actions[0].timeoutMs,
    ).to.equal(2_000_000_000);
  });
});

describe('a plain JSON Schema as an input', () => {
  it('is published unchanged, and enforced', async () => {
    const input = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] };
    const agent = testAgent(appOf(action({ name: 'a', input, handler: ({ n }) => n })));
    expect([agent.actions[0].inputSchema, await agent.call('a', { n: 1 })]).to.deep.equal([
      input,
      1,
    ]);
    expect(await failureOf(agent.call('a', { n: 1.5 }))).to.nested.include({
      code: -32004,
      'data[0].path[0]': 'n',
    });
  });
});

describe('what a definition tells a client', () => {
  const handler = () => 1;
  const KINDS = {
    action: (options) => action({ name: 'a', handler, ...options }),
    resource: (options) => resource({ name: 'a', read: handler, ...options }),
    prompt: (options) => prompt({ name: 'a', handler: () => '', ...options }),
  };

  for (const [kind, define] of Object.entries(KINDS))
    it(`is refused by name, if it is wrong for a ${kind}`, () => {
      for (const [options, cause] of [
        [{ title: 7 }, 'title must be a string'],
        [{ icons: {} }, 'icons must be a list'],
        [{ icons: [{ src: 'javascript:alert(1)' }] }, 'icons[0].src'],
        [{ icons: [{ src: 'https://a.test/i.png', sizes: ['big'] }] }, 'icons[0].sizes'],
        [{ meta: [] }, 'meta must be an object'],
        [{ meta: { n: 1n } }, 'meta'],
        [{ scopes: 'admin' }, 'scopes must be a list'],
        [{ scopes: ['a"b'] }, 'scopes must be a list'],
      ] as const)
        expect(() => define(options)).to.throw(cause);
    });

  it("is refused by name, if an action's hint, task or published output is wrong", () => {
    for (const [options, cause] of [
      [{ annotations: { idempotent: 'yes' } }, 'annotations.idempotent'],
      [{ publishOutput: true }, 'publishOutput needs an output'],
      [{ task: { attempts: 0 } }, 'task.attempts'],
      [{ task: { checkpoint: {} } }, 'task.checkpoint'],
    ] as const)
      expect(() => KINDS.action(options)).to.throw(cause);
    expect(() => toolResult({ content: [{ type: 'image' } as any] })).to.throw('content[0]');
  });
});
