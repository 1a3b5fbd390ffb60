import { expect } from 'chai';
import { BehaviorSubject, NEVER, of } from 'rxjs';
import sinon from 'sinon';
import { action, ErrorCode, prompt, resource } from 'tesseron-rx';
import { error, invoke, result, testAgent } from 'tesseron-rx/testing';
import {
  appOf,
  appWith,
  boom,
  expectFrames,
  failureOf,
  openSession,
  until,
} from '../../support/apps.js';

const admin = { id: 'root', scopes: ['admin'] };
const [first, second] = [{ id: 'first' }, { id: 'second' }];
const allow = ({ scopes }: any) => scopes?.includes('admin');
const i = invoke('run');

describe('a principal', () => {
  it('is on the context, as it was given', () => {
    const app = appWith((_, ctx) => ctx.principal ?? 'nobody');
    expectFrames(app, 'i', 'r', { i, r: result(admin) }, { principal: admin });
    expectFrames(app, 'i', 'r', { i, r: result('nobody') });
  });

  it('sees and finds only what allows it', async () => {
    const app = appOf(
      action({ name: 'purge', allow, handler: () => 1 }),
      resource({ name: 'audit', allow, source: of(1) }),
      resource({ name: 'entry', uri: 'audit://{id}', allow, readFor: () => 1 }),
      prompt({ name: 'review', allow, handler: () => 'text' }),
    );
    const tries = (agent) => [
      agent.call('purge'),
      agent.read('audit'),
      until(agent.watch('audit')),
      agent.read('audit://1'),
      agent.prompt('review'),
    ];
    for (const principal of [first, undefined]) {
      const agent = testAgent(app, { principal });
      expect([agent.actions, agent.resources]).to.deep.equal([[], []]);
      for (const { code } of await Promise.all(tries(agent).map(failureOf)))
        expect(code).to.equal(ErrorCode.ActionNotFound);
    }
    const agent = testAgent(app, { principal: admin });
    expect([agent.actions.length, agent.resources.length]).to.deep.equal([1, 1]);
    expect((await Promise.all(tries(agent))).slice(0, 4)).to.deep.equal([1, 1, 1, 1]);
  });

  it('is refused by an allow that throws or gives a Promise', () => {
    for (const allow of [boom, async () => true]) {
      const app = appWith(() => 1, { allow });
      const e = error(ErrorCode.ActionNotFound, { message: 'Action not found: run' });
      expectFrames(app, 'i', 'e', { i, e }, { principal: admin });
      expect(app.errors).not.to.be.empty;
    }
    expect(() => appWith(() => 1, { allow: false })).to.throw('allow must be a function');
  });

  it('hears of no change to what it cannot see', () => {
    const app = appOf();
    const { sent } = openSession(app, { principal: first });
    app.register(action({ name: 'purge', allow, handler: () => 1 })).unsubscribe();
    expect(sent).to.be.empty;
  });

  it('reads and watches values of its own', async () => {
    const carts = { first: new BehaviorSubject(1), second: new BehaviorSubject(2) };
    const read = sinon.stub().returns(0);
    const app = appOf(
      resource({ name: 'cart', sourceFor: ({ principal }) => carts[principal.id] }),
      resource({ name: 'me', readFor: async (reader) => reader }),
      resource({ name: 'all', read }),
    );
    const agent = testAgent(app, { principal: second });
    expect([await agent.read('cart'), await until(agent.watch('cart'))]).to.deep.equal([2, 2]);
    expect(await agent.read('me')).to.deep.equal({ principal: second, params: {} });
    await agent.read('all');
    expect(read.args).to.deep.equal([[]]);
  });

  describe('under a policy', () => {
    function outcomes(settings, calls) {
      const started = [];
      const app = appWith(({ n }) => (started.push(n), NEVER), settings);
      const ended = [];
      app.events$.subscribe((event) => event.type === 'settled' && ended.push(event.outcome));
      const agents = calls.map(([principal, key], n) => {
        const agent = testAgent(app, { principal });
        agent.call('run', { n, key });
        return agent;
      });
      const seen = { started: [...started], ended: [...ended] };
      agents.forEach((agent) => agent.close());
      return seen;
    }

    it('switches only its own calls', () => {
      expect(outcomes({ concurrency: 'switch' }, [[first], [second], [first]])).to.deep.equal({
        started: [0, 1, 2],
        ended: ['cancelled'],
      });
    });

    it('shares concat and exhaust with the others', () => {
      const calls = [[first], [second]];
      expect(outcomes({ concurrency: 'concat' }, calls)).to.deep.equal({ started: [0], ended: [] });
      expect(outcomes({ concurrency: 'exhaust' }, calls)).to.deep.equal({
        started: [0],
        ended: ['failed'],
      });
    });

    it('is held only among the calls of one key', () => {
      const concurrencyKey = ({ key }, { principal }) => `${principal.id}/${key}`;
      const calls = [
        [first, 'a'],
        [first, 'b'],
        [second, 'a'],
        [first, 'a'],
      ];
      expect(outcomes({ concurrency: 'concat', concurrencyKey }, calls).started).to.deep.equal([
        0, 1, 2,
      ]);
    });
  });
});
