import { expect } from 'chai';
import { NEVER, Subject, take } from 'rxjs';
import { action, resource } from 'tesseron-rx';
import { appOf, appWith, failureOf } from '../../support/apps.js';
import {
  as,
  authenticate,
  callOf,
  CLIENTS,
  connect,
  counted,
  exchange,
  legacy,
  modern,
  MODERN,
  openSession,
  send,
  serve,
  started,
  textOf,
} from '../support.js';

const YES = { action: 'accept', content: {} };
const agentsOf = async (kind, app, limits = {}) => {
  const { url } = await serve(app, { authenticate, limits });
  return Promise.all(['ann', 'bob'].map((token) => connect(kind, url, { token })));
};

describe('two principals', () => {
  it("cannot use, hear, answer in, cancel in or end each other's session", async () => {
    const { url } = await serve(
      appWith((_, ctx) => ctx.confirm$('?')),
      { authenticate },
    );
    const ann = await openSession(url, as('ann'));
    const call = await send(url, legacy(callOf('run'), ann));
    const { id } = await call.find(({ method }) => method === 'elicitation/create');
    const meddling = [
      { id, result: YES },
      { method: 'notifications/cancelled', params: { requestId: 1 } },
    ];
    const inAnns = { ...ann, ...as('bob') };
    for (const request of [
      ...meddling.map((message) => legacy(message, inAnns)),
      { headers: { ...inAnns, accept: 'text/event-stream' } },
      { method: 'DELETE', headers: inAnns },
    ])
      expect((await exchange(url, request)).status).to.equal(404);
    const bob = await openSession(url, as('bob'));
    for (const message of meddling) await exchange(url, legacy(message, bob));

    await exchange(url, legacy({ id, result: { action: 'decline' } }, ann));
    expect((await call.last()).result.content[0].text).to.equal('false');
  });

  it("cannot resume, or spend, each other's parked call", async () => {
    const { url } = await serve(
      appWith((_, ctx) => ctx.confirm$('?')),
      { authenticate },
    );
    const call = (token, params = {}) =>
      exchange(url, modern('tools/call', { name: 'run', ...params }, as(token)));
    const { requestState } = (await call('ann')).result;
    const answer = { requestState, inputResponses: { q1: YES } };
    expect((await call('bob', answer)).error.code).to.equal(-32602);
    expect(textOf((await call('ann', answer)).result)).to.equal('true');
  });

  it("cannot read each other's cut results", async () => {
    const [ann, bob] = await agentsOf(
      MODERN,
      appWith(() => 'x'.repeat(100_001)),
    );
    const { uri } = (await ann.call('run')).content[1];
    expect((await ann.read(uri)).text).to.have.length(100_001);
    expect((await failureOf(bob.read(uri))).code).to.equal(-32602);
    expect(await bob.failure('tesseron__read_result', { uri })).to.include('No cut result');
  });

  for (const kind of CLIENTS) {
    it(`read and hear only their own values, under ${kind}`, async () => {
      const uri = 'tesseron://test/mine';
      const values = { ann: new Subject(), bob: new Subject() };
      const sources = { ann: counted(values.ann), bob: counted(values.bob) };
      const app = appOf(
        resource({
          name: 'mine',
          readFor: ({ principal }) => principal.id,
          sourceFor: ({ principal }) => sources[principal.id],
        }),
      );
      const [ann, bob] = await agentsOf(kind, app);
      await Promise.all([
        ann.subscribe(uri),
        bob.subscribe(uri),
        sources.ann.has(1),
        sources.bob.has(1),
      ]);
      values.ann.next(1);
      await ann.hears('resources/updated');
      expect([(await ann.read(uri)).text, (await bob.read(uri)).text]).to.deep.equal([
        '"ann"',
        '"bob"',
      ]);
      expect(bob.heard).to.be.empty;
    });

    it(`have limits.invocations each, under ${kind}`, async () => {
      const gate$ = new Subject();
      const app = appWith(({ waits }) => (waits ? gate$.pipe(take(1)) : 'quick'));
      const [ann, bob] = await agentsOf(kind, app, { invocations: 1 });
      const waiting = ann.text('run', { waits: true });
      await started(app);
      expect(await ann.failure('run')).to.include('limits.invocations is 1');
      expect(await bob.text('run')).to.equal('quick');
      gate$.next('slow');
      expect([await waiting, await ann.text('run')]).to.deep.equal(['slow', 'quick']);
    });

    it(`have limits.subscriptions each, under ${kind}`, async () => {
      const source$ = counted(NEVER);
      const app = appOf(resource({ name: 'n', uri: 'n://{n}', sourceFor: () => source$ }));
      const [ann, bob] = await agentsOf(kind, app, { subscriptions: 1 });
      const unsubscribe = await ann.subscribe('n://1');
      expect((await failureOf(ann.subscribe('n://2'))).message).to.include(
        'limits.subscriptions is 1',
      );
      await bob.subscribe('n://2');
      await unsubscribe();
      await source$.has(1);
      await ann.subscribe('n://2');
    });
  }

  it("do not switch each other's calls off, but do take turns", async () => {
    const gate$ = new Subject();
    const handler = () => gate$.pipe(take(1));
    const app = appOf(
      action({ name: 'search', concurrency: 'switch', handler }),
      action({ name: 'pay', concurrency: 'exhaust', handler }),
    );
    const [ann, bob] = await agentsOf(MODERN, app);
    const calls = [];
    for (const [agent, name] of [
      [ann, 'search'],
      [bob, 'search'],
      [ann, 'pay'],
    ]) {
      calls.push(agent.text(name));
      await started(app);
    }
    await bob.failure('pay');
    gate$.next('done');
    expect(await Promise.all(calls)).to.deep.equal(['done', 'done', 'done']);
  });
});
