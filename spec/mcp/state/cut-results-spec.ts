import { expect } from 'chai';
import { connectTo } from '../../../lib/mcp/backplane/backplane.js';
import { memoryBackplane } from '../../../lib/mcp/backplane/memory.js';
import { afterTest, owned } from '../../support/cleanup.js';
import { CutResults } from '../../../lib/mcp/state/cut-results.js';
import { appWith } from '../../support/apps.js';
import { CLIENTS, connectStdio, fakeTimers } from '../support.js';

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

  function cutResults() {
    const shared = connectTo(memoryBackplane(), 'test', expect.fail as any);
    afterTest(() => shared.unsubscribe());
    const results = owned(new CutResults(shared, 1, expect.fail as any));
    const valueOf = (source$) => {
      let value;
      source$.subscribe((emitted) => (value = emitted));
      return value;
    };
    return {
      keep: (owner, whole) => valueOf(results.cutting$(owner, ({ keep }) => keep(whole))),
      whole: (owner, uri) => valueOf(results.whole$(owner, uri)),
    };
  }

  it('expires after half an hour', () => {
    const [clock, { keep, whole }] = [fakeTimers(), cutResults()];
    const uri = keep('ann', 'whole');
    clock.tick(30 * 60_000 - 1);
    expect(whole('ann', uri)).to.equal('whole');
    clock.tick(1);
    expect(whole('ann', uri)).to.equal(undefined);
  });

  for (const [count, chars, kept] of [
    [150, 1, 100],
    [6, 8e6, 4],
  ])
    it(`is one of its principal's newest ${kept}, at ${chars} characters each`, () => {
      const { keep, whole } = cutResults();
      const bobs = keep('bob', 'b');
      const uris = Array.from({ length: count }, () => keep('ann', 'a'.repeat(chars)));
      expect(uris.filter((uri) => whole('ann', uri))).to.deep.equal(uris.slice(-kept));
      expect(whole('bob', bobs)).to.equal('b');
    });
});
