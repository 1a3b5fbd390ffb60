import { expect } from 'chai';
import { opencode } from './programs/opencode.js';
import { overHttp, throughGateway } from './ways-in.js';

describe('opencode', () => {
  it('waits for a call that is silent for over a minute, either way', async () => {
    const texts = [throughGateway, overHttp].map(async (reach) => {
      const shop = await reach(opencode);
      const { text } = await shop.run('wait').finally(() => shop.model.end());
      return text;
    });
    expect(await Promise.all(texts)).to.deep.equal(['waited', 'waited']);
  });
});
