import { expect } from 'chai';
import { PROGRAMS } from './programs/index.js';
import { itShowsResults } from './shown-to-the-model.js';
import { throughGateway } from './ways-in.js';

for (const program of PROGRAMS) {
  describe(`${program.name}, through the gateway`, () => {
    let shop;
    before(async () => (shop = await throughGateway(program)));
    after(() => shop?.model.end());

    it('names tesseron__invoke_action in the instructions, and in the result of a claim', () => {
      const [instructions] = /Drives apps.{0,239}/.exec(JSON.stringify(shop.firstRequest));
      expect(instructions).to.include('tesseron__invoke_action');
      expect(shop.claim.text).to.include('tesseron__invoke_action').and.include('"double"');
    });

    if (program.refreshesTools) {
      it("offers the app's tools in the very request that follows the claim", () => {
        const requests = [shop.firstRequest, shop.requestAfterClaim];
        const offered = requests.map((request) => program.offers(request, 'shop__double'));
        expect(offered).to.deep.equal([false, true]);
      });
    }

    it('calls an action through tesseron__invoke_action', async () => {
      const input = {
        app_id: 'shop',
        action: 'double',
        args: { n: '21' },
        wait_for_previous: true,
      };
      const { text } = await shop.model.call('tesseron__invoke_action', input);
      expect(text).to.equal('{"doubled":42}');
    });

    itShowsResults(program, () => shop);
  });
}
