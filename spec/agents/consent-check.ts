import { expect } from 'chai';
import { codexThatNeverAsks } from './programs/codex.js';
import { overHttp, throughGateway } from './ways-in.js';

describe('Codex with approval_policy = "never"', () => {
  for (const reach of [throughGateway, overHttp])
    it(`gives no yes that nobody said, ${reach.name}`, async () => {
      const shop = await reach(codexThatNeverAsks);
      const { text } = await shop.run('ask').finally(() => shop.model.end());
      expect(text).to.include('"agreed":false').and.include('The user declined');
    });
});
