import { expect } from 'chai';
import { toContent } from '../../lib/tools/results/content.js';
import { dataUrl, png } from './images.js';

describe('toContent', () => {
  it('gives a text that is well formed and never blank', () => {
    expect(['Hi', '', '\ud83d'].map(toContent)).to.deep.equal(
      ['Hi', '""', '\uFFFD'].map((text) => ({ type: 'text', text })),
    );
  });

  it('gives a data URL as what it holds, or as the reason that it cannot', () => {
    expect(toContent(dataUrl('image/png', png())).type).to.equal('image');
    expect(toContent('data:audio/wav;base64,').text).to.equal(
      '[audio/wav left out: it has no data]',
    );
  });
});
