import { expect } from 'chai';
import { DEFAULT_LIMITS, resolveLimits } from '../../lib/protocol/limits.js';

describe('resolveLimits', () => {
  it('keeps the default of a limit that is left out or undefined', () => {
    const limits = resolveLimits({ nesting: 8, invocations: Infinity, frameBytes: undefined });
    expect(limits).to.deep.equal({ ...DEFAULT_LIMITS, nesting: 8, invocations: Infinity });
  });

  it('names a limit that is unknown, or no positive integer', () => {
    expect(() => resolveLimits({ frames: 1 } as any)).to.throw('limits.frames: it is not a limit');
    for (const nesting of [0, -1, 1.5, NaN, '8', null] as any[])
      expect(() => resolveLimits({ nesting })).to.throw('limits.nesting: it must be a positive');
  });
});
