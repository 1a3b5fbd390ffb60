import { expect } from 'chai';
import { finalize, map, NEVER } from 'rxjs';
import sinon from 'sinon';
import { ModernCalls } from '../../lib/gateway/modern-call.js';

const requestWith = (inputResponses?): any => ({
  mcpReq: { signal: new AbortController().signal, inputResponses },
});
const asking: any = (line) =>
  line
    .ask({ method: 'elicitation/create', params: {} })
    .pipe(map((answer) => ({ content: [answer] })));

describe('a parked call', () => {
  it('comes back once, and only to its own tool', async () => {
    const calls = new ModernCalls();
    const { requestState }: any = await calls.start('a', requestWith(), asking);
    expect(() => calls.resume('b', requestWith(), requestState)).to.throw(
      'unknown, spent or expired',
    );
    expect(await calls.resume('a', requestWith({ q1: 'yes' }), requestState)).to.deep.equal({
      content: ['yes'],
    });
    expect(() => calls.resume('a', requestWith({ q1: 'yes' }), requestState)).to.throw(
      'It was not run again',
    );
  });

  it('asks again what the client left unanswered', async () => {
    const calls = new ModernCalls();
    const first: any = await calls.start('a', requestWith(), asking);
    const second: any = await calls.resume('a', requestWith({}), first.requestState);
    expect(second.inputRequests).to.deep.equal(first.inputRequests);
  });

  it('is ended by a cancel of the request that carries it', async () => {
    const [ended, cancel] = [sinon.spy(), new AbortController()];
    const result = new ModernCalls().start('a', { mcpReq: { signal: cancel.signal } } as any, () =>
      NEVER.pipe(finalize(ended)),
    );
    cancel.abort();
    expect([(await result).isError, ended.callCount]).to.deep.equal([true, 1]);
  });
});
