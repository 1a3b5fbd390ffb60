import { expect } from 'chai';
import sinon from 'sinon';
import { expiry, LONGEST_TIMER_MS } from '../../lib/util/operators/deadline.js';
import { fakeTimers } from '../mcp/support.js';

describe('an expiry', () => {
  it("that is longer than a platform's timer comes on time, unless it is unsubscribed", () => {
    const [clock, kept, dropped] = [fakeTimers(), sinon.spy(), sinon.spy()];
    const [, dropping] = [kept, dropped].map((expire) => expiry(LONGEST_TIMER_MS + 10, expire));
    clock.tick(LONGEST_TIMER_MS + 9);
    expect(kept.called).to.be.false;
    dropping.unsubscribe();
    clock.tick(1);
    expect([kept.callCount, dropped.callCount]).to.deep.equal([1, 0]);
  });
});
