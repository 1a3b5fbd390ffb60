import { expect } from 'chai';
import { ClaimGate, REFUSALS } from '../../lib/node/host/claim-gate.js';
import { mintClaim } from '../../lib/node/host/secrets.js';
import { fakeClock } from '../support/cleanup.js';

describe('the claim gate', () => {
  let clock, gate;
  const guess = (times) => Array.from({ length: times }, () => gate.check(['WRONG']));

  beforeEach(() => {
    clock = fakeClock();
    gate = new ClaimGate(true);
    gate.open('AB3X-7K');
  });

  it('locks for 60 s after five wrong codes, however often it is tried meanwhile', () => {
    expect(guess(5)).to.deep.equal(Array(5).fill(REFUSALS.wrong));
    clock.tick(59_999);
    guess(5);
    expect(gate.check(['AB3X-7K'])).to.equal(REFUSALS.locked);
    clock.tick(1);
    expect(gate.check(['AB3X-7K'])).to.be.undefined;
  });

  it('counts only the wrong codes of the last 60 s', () => {
    guess(4);
    clock.tick(60_000);
    guess(4);
    expect(gate.check(['AB3X-7K'])).to.be.undefined;
  });

  it('starts its count again after a good bind, and does not count a spent code', () => {
    guess(4);
    gate.occupy();
    gate.open('CD4Y-8M');
    guess(4);
    expect(gate.check(['AB3X-7K'])).to.equal(REFUSALS.spent);
    expect(gate.check(['CD4Y-8M'])).to.be.undefined;
  });
});

describe('a minted code', () => {
  it('is six characters of the whole alphabet', () => {
    const codes = Array.from({ length: 500 }, () => mintClaim().code);
    for (const code of codes) expect(code).to.match(/^\w{4}-\w{2}$/);
    expect([...new Set(codes.join(''))].sort().join('')).to.equal(
      '-23456789ABCDEFGHJKMNPQRSTUVWXYZ',
    );
  });
});
