import { expect } from 'chai';
import {
  as,
  CLIENTS,
  connect,
  exchange,
  legacy,
  modern,
  openSession,
  send,
  textOf,
} from '../mcp/support.js';
import { READ_TIMEOUT_MS, startNginx, startReplica } from './processes.js';

describe('two replicas with no backplane, behind docs/nginx.conf with sticky routing', () => {
  let nginx, url, a, b;
  /** Two tokens of one principal, by the replica that each leads to. */
  const tokens: any = {};

  const request = (name, token, params = {}) =>
    modern('tools/call', { name, ...params }, as(token));
  const call = (name, token, params?) => exchange(url, request(name, token, params));
  const where = async (token) => textOf((await call('where', token)).result);
  const accepting = ({ requestState, inputRequests }) => ({
    requestState,
    inputResponses: { [Object.keys(inputRequests)[0]]: { action: 'accept', content: {} } },
  });
  const revived = (replica) =>
    replica.hasExited() ? startReplica(replica.name, replica.port) : replica;

  async function holding(replica, name = 'hold') {
    const started = replica.next('started', name);
    const answer = call(name, tokens[replica.name]);
    await started;
    return { answer };
  }

  /** A signal is heard some time after it is sent. nginx would take the call to the other replica. */
  async function drain(replica) {
    replica.signal('SIGTERM');
    for (;;) {
      const answer = await exchange(replica.url, request('where', tokens[replica.name]));
      if (answer.status !== 200) return answer;
    }
  }

  before(async () => {
    [a, b] = await Promise.all([startReplica('a'), startReplica('b')]);
    ({ url } = nginx = await startNginx([a, b]));
    for (let n = 0; n < 40; n++) tokens[await where(`ann-${n}`)] = `ann-${n}`;
  });
  beforeEach(async () => (a = await revived(a)));
  after(() => Promise.all([a?.signal('SIGKILL'), b?.signal('SIGKILL'), nginx?.stop()]));

  it('spreads tokens over both, and keeps each with one', async () => {
    expect(tokens).to.have.keys('a', 'b');
    const order = [...'aaabbbabab'];
    expect(await Promise.all(order.map((name) => where(tokens[name])))).to.eql(order);
  });

  for (const kind of CLIENTS) {
    describe(kind, () => {
      it('hears progress while the call is still open', async () => {
        const agent = await connect(kind, url, { token: tokens.a });
        expect(await agent.text('report', {}, { onprogress: a.release })).to.equal('a');
      });

      it('finds the call that asked its question, on either replica', async () => {
        for (const replica of [a, b]) {
          const agent = await connect(kind, url, { token: tokens[replica.name] });
          agent.onElicit = () => ({ action: 'accept', content: {} });
          const runs = replica.runsOf('ask');
          const settled = replica.next('settled', 'ask');
          expect(await agent.text('ask')).to.equal(replica.name);
          await settled;
          expect(replica.runsOf('ask')).to.equal(runs + 1);
        }
      });
    });
  }

  it('keeps silent calls and watches open past proxy_read_timeout', async () => {
    const stalled = send(url, request('where', 'stalled'));
    const agents = await Promise.all(
      CLIENTS.map((kind) => connect(kind, url, { token: tokens.a })),
    );
    await Promise.all(agents.map((agent) => agent.subscribe('replica://releases')));
    const ms = READ_TIMEOUT_MS + 6000;
    const outputs = await Promise.all(agents.map((agent) => agent.text('silent', { ms })));
    expect(outputs).to.eql(['a', 'a', 'a']);
    expect((await stalled).status, 'a request with no comments').to.equal(504);
    a.release();
    await Promise.all(agents.map((agent) => agent.hears('resources/updated')));
    expect([await where(tokens.a), await where(tokens.b)], 'nobody has moved').to.eql(['a', 'b']);
  });

  it('cancels a call whose client drops, in both eras', async () => {
    const session = await openSession(url, as(tokens.a));
    const inSession = legacy({ id: 1, method: 'tools/call', params: { name: 'hold' } }, session);
    const requests = { cancelled: request('hold', tokens.a), closed: inSession };
    for (const [outcome, init] of Object.entries(requests)) {
      const started = a.next('started', 'hold');
      const sending: any = send(url, init);
      sending.catch(() => 'dropped');
      await started;
      const settled = a.next('settled', 'hold');
      sending.drop();
      expect(await settled).to.include({ outcome });
    }
  });

  it('passes on a body of nearly 4 MiB, a challenge, and the Host of its own pages', async () => {
    const text = 'x'.repeat(4_190_000);
    const { result } = await call('measure', tokens.a, { arguments: { text } });
    expect(textOf(result)).to.equal('4190000');
    const { status, headers } = await exchange(url, modern('tools/list'));
    expect([status, headers['www-authenticate']]).to.eql([401, 'Bearer realm="mcp"']);
    const fromPage = modern('tools/list', {}, { ...as(tokens.a), host: 'shop.test:8080' });
    const withOrigin = (origin) => ({ ...fromPage, headers: { ...fromPage.headers, origin } });
    expect((await exchange(url, withOrigin('http://shop.test:8080'))).status).to.equal(200);
    expect((await exchange(url, withOrigin('http://other.test:8080'))).status).to.equal(403);
  });

  describe('the wrong replica', () => {
    it('refuses an answer and runs nothing, and the parked call still takes it', async () => {
      const runs = () => [a.runsOf('ask'), b.runsOf('ask')];
      const [onA, onB] = runs();
      const answer = accepting((await call('ask', tokens.a)).result);
      const { error } = await call('ask', tokens.b, answer);
      expect(error.code).to.equal(-32602);
      expect(error.message).to.include('another replica that shares no backplane');
      const printed = [a.next('settled', 'ask'), b.next('settled', 'where')];
      expect(textOf((await call('ask', tokens.a, answer)).result)).to.equal('a');
      await Promise.all([where(tokens.b), ...printed]);
      expect(runs()).to.eql([onA + 1, onB]);
    });

    it("tells a session's client to initialize again", async () => {
      const session = await openSession(url, as(tokens.a));
      const asking = { id: 1, method: 'tools/call', params: { name: 'where' } };
      const { status, error } = await exchange(
        url,
        legacy(asking, { ...session, ...as(tokens.b) }),
      );
      expect(status).to.equal(404);
      expect(error.message).to.include('is held by another replica');
    });
  });

  it('holds a policy for each process', async () => {
    const [onA, onB] = [await holding(a), await holding(b)];
    expect((await call('hold', tokens.a)).result.isError).to.be.true;
    [a, b].forEach((replica) => replica.release());
    expect(textOf((await onA.answer).result)).to.equal('a');
    expect(textOf((await onB.answer).result)).to.equal('b');
  });

  it('never sends a call to a second replica when its own dies', async () => {
    const runs = b.runsOf('hold');
    const started = a.next('started', 'hold');
    const answer = send(url, request('hold', tokens.a));
    await started;
    await a.signal('SIGKILL');
    expect((await answer).status).to.equal(502);
    const printed = b.next('settled', 'where');
    expect(await where(tokens.a), 'a new call').to.equal('b');
    await printed;
    expect(b.runsOf('hold')).to.equal(runs);
    a = await revived(a);
    expect(await where(tokens.a), 'once it is back').to.equal('a');
  });

  describe('a replica that is told to stop', () => {
    it('refuses new calls, finishes open and parked ones, and exits', async () => {
      const { answer } = await holding(a);
      const parked = (await call('ask', tokens.a)).result;
      const { status, headers } = await drain(a);
      expect([status, headers['retry-after']]).to.eql([503, '1']);
      expect(textOf((await call('ask', tokens.a, accepting(parked))).result)).to.equal('a');
      a.release();
      expect(textOf((await answer).result)).to.equal('a');
      expect(await a.exited).to.eql([0, null]);
      expect(a.lines.at(-1)).to.equal('Drained');
      expect(await where(tokens.a)).to.equal('b');
    });

    it('cancels a call that outlasts drainMs, and says so', async () => {
      const { answer } = await holding(a);
      const settled = a.next('settled', 'hold');
      expect(await a.signal('SIGTERM')).to.eql([0, null]);
      expect(await settled).to.include({ outcome: 'closed' });
      expect((await answer).result.isError).to.be.true;
    });

    it('ends its sessions and watches, and exits', async () => {
      for (const kind of CLIENTS)
        await (await connect(kind, url, { token: tokens.a })).subscribe('replica://releases');
      expect(await a.signal('SIGINT')).to.eql([0, null]);
    });

    it('ends on the spot at a second signal', async () => {
      await holding(a);
      await drain(a);
      expect(await a.signal('SIGTERM')).to.eql([null, 'SIGTERM']);
    });
  });
});
