import { expect } from 'chai';
import { testAgent } from 'tesseron-rx/testing';
import * as z from 'zod';
import { appWith, failureOf } from '../../support/apps.js';

const decode = (reply) =>
  testAgent(
    appWith((_, ctx) => ctx.sampleAs$(z.object({ pick: z.string() }), '?')),
    { onSample: () => reply },
  ).call('run');

const fenced = (pick) => `\`\`\`json\n${JSON.stringify({ pick })}\n\`\`\``;
const [DRAFT, FINAL, BARE] = [fenced('draft'), fenced('final'), '{"pick":"final"}'];

describe("sampleAs, on a reasoning model's reply", () => {
  for (const [shape, reply] of Object.entries({
    'a fence after the reasoning': `<think>\n${DRAFT}\n</think>\n${FINAL}`,
    'bare JSON after it': `<think>Maybe\n${DRAFT}\n</think>\n\n${BARE}`,
    'one line': `<think>${DRAFT}</think>${BARE}`,
    'other tags, in capitals, with CRLF': `<THINKING>\r\n${DRAFT}\r\n</THINKING>\r\n${BARE}\r\n`,
    'no opening tag': `Maybe\n${DRAFT}\n</think>\n${FINAL}`,
    'no opening tag, on one line': `Maybe ${DRAFT}\nso.</think>${BARE}`,
    'prose before the reasoning': `Well. <think>\n${DRAFT}\nNo.</think> ${BARE}`,
    'two blocks of reasoning': `<think>a</think>\n<reasoning>\n${DRAFT}\n</reasoning>\n${FINAL}`,
    'reasoning after the answer': `${FINAL}\n<think>\n${DRAFT}\n</think>`,
    'tags in square brackets': `[THINK]\n${DRAFT}\n[/THINK]${BARE}`,
    'a tag with an attribute': `<think effort="high">\n${DRAFT}\n</think>${BARE}`,
    'the same answer twice': `${FINAL}\nAgain:\n${FINAL}`,
  }))
    it(`decodes the final answer: ${shape}`, async () => {
      expect(await decode(reply)).to.deep.equal({ pick: 'final' });
    });

  it('takes no fence for the answer if more JSON follows it', async () => {
    for (const rest of [`No, it is ${BARE}`, 'No, wait:\n```json\n{"pick":'])
      expect((await failureOf(decode(`${DRAFT}\n${rest}`))).message).to.include('is not JSON');
  });

  it('leaves tags inside the answer alone', async () => {
    const pick = '<think>a</think>';
    for (const reply of [
      JSON.stringify({ pick }),
      fenced(pick),
      `<think>b</think>\n${fenced(pick)}`,
    ])
      expect(await decode(reply)).to.deep.equal({ pick });
  });

  for (const [shape, reply, message] of [
    ['two fences', `${DRAFT}\nOr rather:\n${FINAL}`, '2 different JSON values'],
    ['a fence and bare JSON', `${DRAFT}\n${BARE}`, '2 different JSON values'],
    ['only reasoning', `<think>\n${DRAFT}\n</think>`, 'is not JSON'],
    ['reasoning that is cut off', `<think>\n${DRAFT}\nBut`, 'maxTokens'],
    ['reasoning after prose that is cut off', `Well. <think>\n${DRAFT}\nBut`, 'maxTokens'],
    ['an answer that is cut off', '{"pick":"fin', 'maxTokens'],
  ])
    it(`fails for ${shape}`, async () => {
      expect((await failureOf(decode(reply))).message).to.include(message);
    });
});
