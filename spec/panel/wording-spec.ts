import { expect } from 'chai';
import { ErrorCode, TesseronError } from 'tesseron-rx';
import { describeStep, durationText, statusOf } from '../../lib/panel/wording.js';
import { answer, historyOf, progress, question, settled, started } from './entries.js';

const statusAfter = (...entries) => statusOf(historyOf([started('a'), ...entries]).calls[0]);

describe("the panel's wording", () => {
  it('gives the last percent of an open call', () => {
    const status = statusAfter(progress('a', 0, { percent: 40 }), progress('a'));
    expect(status).to.deep.equal({ kind: 'running', brief: '40%' });
  });

  it('says that a call is asking until every question has its answer', () => {
    const asked = [question('a', '1'), question('a', '2'), answer('a', '2')];
    expect(statusAfter(...asked).kind).to.equal('asking');
    expect(statusAfter(...asked, answer('a', '1')).kind).to.equal('running');
  });

  it('gives the duration of a success, and the name of any other outcome', () => {
    expect(statusAfter(settled('a', 1500)).brief).to.equal('1.5 s');
    expect(statusAfter(settled('a', 0, { outcome: 'timeout' })).brief).to.equal('timeout');
  });

  it('rounds a duration to a fitting unit', () => {
    expect([0.2, 999.4, 999.6, 59_960].map(durationText)).to.deep.equal([
      '0 ms',
      '999 ms',
      '1.0 s',
      '1.0 min',
    ]);
  });

  it('does not repeat an outcome that its message starts with', () => {
    const error = new TesseronError(ErrorCode.Cancelled, 'Cancelled by the agent');
    const history = historyOf([started('a'), settled('a', 0, { outcome: 'cancelled', error })]);
    expect(describeStep(history.entries()[1])).to.include({
      title: 'Cancelled',
      text: 'by the agent (-32001)',
    });
  });

  it("gives a failure's code, data and stack, with its causes", () => {
    const error = new TesseronError(ErrorCode.HandlerError, 'No stock', { sku: 7 });
    const thrown = new Error('No stock', { cause: 'the shelf' });
    const failure = settled('a', 0, { outcome: 'failed', error, thrown });
    expect(describeStep(historyOf([started('a'), failure]).entries()[1])).to.deep.equal({
      title: 'Failed',
      text: 'No stock (-32005)',
      value: { sku: 7 },
      stack: `${thrown.stack}\nCaused by the shelf`,
    });
  });
});
