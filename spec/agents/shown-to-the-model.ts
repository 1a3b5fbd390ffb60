import { expect } from 'chai';
import { PNG } from './app.js';
import { geminiCli } from './programs/gemini-cli.js';

/** What holds for each program, whichever way it reaches the shop. */
export function itShowsResults(program, shop: () => any) {
  const give = (kind) => shop().run('give', { kind });

  it('shows any value as that value', async () => {
    for (const [kind, text] of Object.entries({
      number: '42',
      array: '[1,2]',
      null: 'null',
      digits: '7123',
      words: 'plain words',
      object: '{"id":7}',
    })) {
      const shown = await give(kind);
      expect(shown.isError, shown.text).not.to.be.true;
      // Some agents show `structuredContent` in place of the text.
      expect(shown.text).to.be.oneOf([text, `{"result":${text}}`, `{"result":"${text}"}`]);
    }
  });

  it('shows an image from deep in an output, and its base64 not as text', async () => {
    const { text, images } = await give('chart');
    expect(images).to.deep.equal([PNG]);
    expect(text).to.include('Sales').and.not.include(PNG.slice(0, 40));
  });

  it("sends nothing that a model's API would refuse", async () => {
    expect((await give('empty')).text.trim()).not.to.be.empty;
    expect((await give('brokenImage')).images).to.be.empty;
    expect((await give('cutEmoji')).text)
      .to.include('smile')
      .and.not.match(/\p{Surrogate}|\\ud83d/u);
  });

  it('takes a field under the legal name that was published for it', async () => {
    const { text } = await shop().run('search', { top: 3, word: 'milk' });
    expect(JSON.parse(text)).to.deep.equal({ $top: 3, word: 'milk' });
  });

  it('names an argument that the app dropped', async () => {
    const { text } = await shop().run('search', { word: 'milk', limt: 3 });
    expect(text).to.match(/ignored.*limt|limt.*ignored/is);
  });

  it("shows an app's error", async () => {
    expect((await shop().run('fail')).text).to.include('Out of stock');
  });

  if (program === geminiCli) {
    it('runs a strict action although the model fills in wait_for_previous', async () => {
      const { text } = await shop().run('double', { n: 2, wait_for_previous: true });
      expect(text).to.equal('{"doubled":4}');
    });
  }
}
