import { expect } from 'chai';
import { map } from 'rxjs';
import { ErrorCode, prompt } from 'tesseron-rx';
import { testAgent } from 'tesseron-rx/testing';
import * as z from 'zod';
import { appOf, boom, failureOf } from '../../support/apps.js';

const giving = (handler, options = {}) => appOf(prompt({ name: 'review', handler, ...options }));

describe('a prompt', () => {
  it("validates its arguments, and takes a text for the user's message", async () => {
    const agent = testAgent(
      giving(({ id }) => `Review ${id}`, { input: z.object({ id: z.string() }) }),
    );
    expect(await agent.prompt('review', { id: '7' })).to.deep.equal([
      { role: 'user', content: 'Review 7' },
    ]);
    expect(await failureOf(agent.prompt('review'))).to.include({ code: ErrorCode.InputValidation });
  });

  it('has the whole context, but not the middleware of actions', async () => {
    const app = giving((_, ctx) =>
      ctx.sample$('?').pipe(map((content) => [{ role: 'assistant', content }])),
    );
    app.use(boom);
    expect(await testAgent(app, { onSample: () => 'Hi' }).prompt('review')).to.deep.equal([
      { role: 'assistant', content: 'Hi' },
    ]);
  });

  it('fails on what is no message', async () => {
    for (const output of [7, [{ role: 'system', content: '' }], [{ role: 'user', content: {} }]])
      expect(
        (await failureOf(testAgent(giving(() => output)).prompt('review'))).message,
      ).to.include('must give a text');
  });
});
