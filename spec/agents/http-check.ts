import { expect } from 'chai';
import { PROGRAMS } from './programs/index.js';
import { itShowsResults } from './shown-to-the-model.js';
import { overHttp } from './ways-in.js';

for (const program of PROGRAMS) {
  describe(`${program.name}, over HTTP`, () => {
    let shop;
    before(async () => (shop = await overHttp(program)));
    after(() => shop?.model.end());

    it('calls as the user whose bearer token it has', async () => {
      expect((await shop.run('whoami')).text).to.equal('{"user":"user-1"}');
    });

    it('finishes a task that outlasts waitMs', async () => {
      let { text } = await shop.run('export');
      const taskId = /[\da-f]{8}-[\da-f-]{27}/.exec(text)[0];
      while (text.includes(taskId)) ({ text } = await shop.run('tesseron__await_task', { taskId }));
      expect(text).to.equal('{"rows":7}');
    });

    itShowsResults(program, () => shop);
  });
}
