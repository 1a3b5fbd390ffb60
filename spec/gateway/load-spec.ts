import { expect } from 'chai';
import { Subject, tap } from 'rxjs';
import { action, resource } from 'tesseron-rx';
import { appOf, appWith, failureOf, until } from '../support/apps.js';
import { CLIENTS, startAgent, textOf } from '../support/mcp-clients.js';

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));

for (const kind of CLIENTS) {
  describe(`the gateway under load from ${kind}`, () => {
    let agent;
    before(async () => (agent = await startAgent(kind)));
    after(() => agent.client.close());

    it('keeps its pairing through 600 registrations in one tick', async () => {
      const { app } = await agent.pair(appWith(() => 'alive'));
      const description = 'x'.repeat(500);
      times(600, (n) => app.register(action({ name: `late${n}`, description, handler: () => n })));
      expect(await agent.output('test__run')).to.equal('alive');
      while ((await agent.tools('test__late')).length < 600);
      expect(await agent.output('test__late599')).to.deep.equal({ result: 599 });
    });

    it('refuses a call with an argument of 11 MiB, names the limit, and goes on', async () => {
      await agent.pair(appWith(() => 'alive'));
      const { message } = await failureOf(agent.call('test__run', { text: 'x'.repeat(11 << 20) }));
      expect(message).to.match(/limit.*MiB/);
      expect(await agent.output('test__run')).to.equal('alive');
    });

    it('merges the change notices of a burst, and sends one after the last value', async () => {
      const [source, subscribed] = [new Subject<number>(), new Subject<void>()];
      const uri = 'tesseron://test/count';
      let count = 0;
      const watched$ = source.pipe(tap({ subscribe: () => subscribed.next() }));
      await agent.pair(appOf(resource({ name: 'count', read: () => count, source: watched$ })));
      const [, unsubscribe] = await Promise.all([until(subscribed), agent.subscribe(uri)]);
      let notices = 0;
      const counting = agent.notifications$.subscribe(() => notices++);
      const noticed = agent.next('resources/updated');
      times(20_000, () => source.next(++count));
      await noticed;
      expect((await agent.client.readResource({ uri })).contents[0].text).to.equal('20000');
      expect(notices).to.be.below(2000);
      counting.unsubscribe();
      await unsubscribe();
    });

    it('does not take overlapping calls that each sample once for nested ones', async () => {
      await agent.pair(appWith((_, ctx) => ctx.sample$('?')));
      const calls = [];
      // Each question is answered only once the next call has begun.
      agent.onSample = async () => {
        if (calls.length < 6) {
          calls.push(agent.output('test__run'));
          await agent.output('tesseron__list_actions');
        }
        return 'answer';
      };
      calls.push(agent.output('test__run'));
      for (const call of calls) expect(await call).to.equal('answer');
      expect(calls).to.have.length(6);
    });

    if (kind === CLIENTS[0]) {
      it('delivers 14 answers of 6 MB that are ready at once', async () => {
        const ready = new Subject<string>();
        let waiting = 0;
        await agent.pair(
          appWith(() => {
            const answer = until(ready);
            if (++waiting === 14) ready.next('x'.repeat(6e6));
            return answer;
          }),
        );
        const results = await Promise.all(times(14, () => agent.call('test__run')));
        expect(results.map((result) => textOf(result).length)).to.deep.equal(Array(14).fill(6e6));
      });
    }
  });
}
