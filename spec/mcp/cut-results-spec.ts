import { expect } from 'chai';
import { CutResults } from '../../lib/mcp/cut-results.js';
import { appWith } from '../support/apps.js';
import { CLIENTS, connectStdio, fakeTimers } from './support.js';

describe('a cut result', () => {
  for (const kind of CLIENTS)
    it(`is read whole by its link, and in pages by a tool, under ${kind}`, async () => {
      const output = { rows: Array.from({ length: 900 }, (_, n) => n) };
      const agent = await connectStdio(
        kind,
        appWith(() => output),
        { resultChars: 1000 } as any,
      );
      const { content, structuredContent } = await agent.call('run');
      const [{ text: first }, { type, uri }] = content;
      expect([type, structuredContent]).to.deep.equal(['resource_link', undefined]);
      expect(JSON.parse((await agent.read(uri)).text)).to.deep.equal(output);

      const pages = [first];
      for (let next; (next = /with (\{.*\})\]$/.exec(pages.at(-1)));)
        pages.push(await agent.text('tesseron__read_result', JSON.parse(next[1])));
      const whole = pages.map((page) => page.split('\n\n[')[0]).join('');
      expect(JSON.parse(whole)).to.deep.equal(output);
      expect(await agent.text('tesseron__read_result', { uri, offset: '5' })).to.match(/^s":/);
    });

  it('expires after half an hour', () => {
    const [clock, results] = [fakeTimers(), new CutResults(1)];
    const uri = results.cuttingFor('ann').keep('whole');
    clock.tick(30 * 60_000 - 1);
    expect(results.whole('ann', uri)).to.equal('whole');
    clock.tick(1);
    expect(results.whole('ann', uri)).to.equal(undefined);
  });

  for (const [count, chars, kept] of [
    [150, 1, 100],
    [6, 8e6, 4],
  ])
    it(`is one of its principal's newest ${kept}, at ${chars} characters each`, () => {
      const results = new CutResults(1);
      const bobs = results.cuttingFor('bob').keep('b');
      const uris = Array.from({ length: count }, () =>
        results.cuttingFor('ann').keep('a'.repeat(chars)),
      );
      expect(uris.filter((uri) => results.whole('ann', uri))).to.deep.equal(uris.slice(-kept));
      expect(results.whole('bob', bobs)).to.equal('b');
      results.clear();
    });
});
