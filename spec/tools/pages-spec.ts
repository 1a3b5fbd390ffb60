import { expect } from 'chai';
import sinon from 'sinon';
import { toPage } from '../../lib/tools/results/pages.js';
import { toToolError, toToolResult } from '../../lib/tools/results/tool-result.js';
import { dataUrl, png } from './images.js';

const cutAt = (maxChars) => ({ maxChars, readTool: 'read_on', keep: sinon.fake.returns('r://1') });

/** Follows each notice, as a model would. */
function readAll(first, whole, cut) {
  const pages = [first.content[0].text];
  for (let next; (next = /call read_on with (.*)\]$/.exec(pages.at(-1)));)
    pages.push(toPage(whole, JSON.parse(next[1]), cut).content[0].text);
  return pages;
}

describe('a result that is cut', () => {
  const output = { rows: Array(1000).fill('😀a') };
  const whole = JSON.stringify(output);

  it('is whole with no limit, and at the limit', () => {
    expect(toToolResult(output).content[0].text).to.equal(whole);
    expect(toToolResult(output, { cut: cutAt(whole.length) })).to.deep.equal(toToolResult(output));
  });

  it('says so, links to the whole, and has no structure', () => {
    const cut = cutAt(whole.length - 1);
    const result = toToolResult(output, { cut });
    expect(result).to.have.keys('content');
    expect(result.content[0].text).to.include('The result is cut');
    expect(result.content[1]).to.include({ type: 'resource_link', uri: 'r://1' });
    expect(cut.keep.args).to.deep.equal([[whole]]);
  });

  it('gives pages that add up to the whole, and split no emoji', () => {
    for (const maxChars of [1, 7, 1000, 1001, 1002]) {
      const cut = cutAt(maxChars);
      const pages = readAll(toToolResult(output, { cut }), whole, cut);
      expect(pages.map((page) => page.split('\n\n[')[0]).join('')).to.equal(whole);
      expect(pages.filter((page) => /\p{Surrogate}/u.test(page))).to.be.empty;
      expect(pages.at(-1)).to.include('The end of the result');
    }
  });

  it('fits each page and its notice into the limit', () => {
    const cut = cutAt(1000);
    const pages = readAll(toToolResult(output, { cut }), whole, cut);
    expect(Math.max(...pages.map((page) => page.length))).to.be.within(500, 1000);
  });

  it('keeps its images, which do not count', () => {
    const chart = dataUrl('image/png', Buffer.concat([png(), Buffer.alloc(5000)]));
    const typesOf = (output) =>
      toToolResult(output, { cut: cutAt(1000) }).content.map(({ type }) => type);
    expect(typesOf({ chart })).to.deep.equal(['text', 'image']);
    expect(typesOf({ chart, ...output })).to.deep.equal(['text', 'resource_link', 'image']);
  });

  it('may be an error, or an attached text', () => {
    const cut = cutAt(1000);
    expect(toToolError(new Error(whole), { cut }).content[1].type).to.equal('resource_link');
    expect(toToolResult(dataUrl('text/csv', whole), { cut }).content[1].type).to.equal(
      'resource_link',
    );
    expect(cut.keep.args).to.deep.equal([[whole], [whole]]);
  });

  it('starts a page before the emoji that an offset points into', () => {
    expect(toPage('a😀b', { uri: '', offset: 2 }, cutAt(10)).content[0].text).to.match(/^😀b\n/);
  });

  it('refuses an offset outside it', () => {
    for (const offset of [-1, 3, 0.5, 'x', null])
      expect(() => toPage('abc', { uri: '', offset }, cutAt(10))).to.throw(/offset.*0 to 2/);
  });
});
