import { expect } from 'chai';
import { placeSteps } from '../../lib/panel/time-axis.js';
import { historyOf, progress, settled, started, times } from './entries.js';

function placesOf(...entries) {
  const { calls } = historyOf(entries);
  const places = placeSteps(calls);
  return calls.map((call) => call.steps.map((step) => places.get(step)));
}

describe("the panel's time axis", () => {
  it('keeps apart the steps of one instant', () => {
    expect(placesOf(started('a'), progress('a'), settled('a'))).to.deep.equal([[0, 10, 20]]);
  });

  it('draws a longer call longer, up to a limit for a silence', () => {
    const lengths = [5, 500, 60_000, 3_600_000].map(
      (ms) => placesOf(started('a'), settled('a', ms))[0][1],
    );
    expect(lengths).to.deep.equal([11, 28, 45, 45]);
  });

  it('is shared by calls that overlap, and starts afresh after them', () => {
    expect(
      placesOf(started('a'), started('b'), settled('a'), settled('b'), started('c'), settled('c')),
    ).to.deep.equal([
      [0, 20],
      [10, 30],
      [0, 10],
    ]);
  });

  it('shrinks to fit, and leaves room while a call is open', () => {
    const open = [started('a'), ...times(50, (n) => progress('a', n * 100))];
    expect(placesOf(...open)[0].at(-1)).to.equal(85);
    expect(placesOf(...open, settled('a', 5000))[0].at(-1)).to.equal(100);
  });

  it('places a call that has only started', () => {
    expect(placesOf(started('a'))).to.deep.equal([[0]]);
  });
});
