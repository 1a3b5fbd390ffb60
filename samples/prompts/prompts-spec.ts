import { expect } from 'chai';
import { testAgent } from 'tesseron-rx/testing';
import { createPromptsApp } from './app.js';

describe('the prompts app', () => {
  it('logs, and then runs the rendered prompt on the model', async () => {
    const agent = testAgent(createPromptsApp(), { onSample: ({ prompt }) => prompt.toUpperCase() });
    await agent.call('savePrompt', { name: 'Greet', template: 'Hello {{ who }}' });

    const call = agent.call('testPrompt', { name: 'greet', variables: { who: 'world' } });

    expect(await call).to.deep.equal({ reply: 'HELLO WORLD' });
    expect(call.logs).to.deep.equal([
      { level: 'info', message: 'Testing "greet"', meta: { characters: 11 } },
    ]);
  });

  it('names a variable that is missing', async () => {
    const failure = await testAgent(createPromptsApp())
      .call('testPrompt', { name: 'summarize' })
      .catch((error) => error);
    expect(failure).to.have.property('message', 'The prompt "summarize" needs the variable "text"');
  });

  it('deletes a prompt only if the user ticks the box', async () => {
    const answers = [{}, { confirmed: true }];
    const agent = testAgent(createPromptsApp(), {
      onElicit: () => ({ action: 'accept', value: answers.shift() }),
    });

    expect(await agent.call('deletePrompt', { name: 'summarize' })).to.deep.equal({
      deleted: false,
    });
    expect(await agent.call('deletePrompt', { name: 'summarize' })).to.deep.equal({
      deleted: true,
    });
    expect(await agent.read('prompts')).to.deep.equal([]);
  });
});
