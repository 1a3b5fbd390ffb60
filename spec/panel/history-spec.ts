import { expect } from 'chai';
import { HISTORY_LIMITS as limits } from '../../lib/panel/history.js';
import { answer, historyOf, progress, question, settled, started, times } from './entries.js';

const idsIn = (history) => history.calls.map((call) => call.invocationId);
const typesOf = (call) => call.steps.map((step) => step.entry.type);
const finished = (count, fields = {}) =>
  times(count, (n) => [started(`${n}`), settled(`${n}`, 0, fields)]);

describe("the panel's history", () => {
  it('sorts entries into calls, and gives them back in the order in which they came', () => {
    const entries = [started('a'), started('b'), question('a'), settled('b'), answer('a')];
    const history = historyOf(entries);
    expect(history.calls.map(typesOf)).to.deep.equal([
      ['started', 'question', 'answer'],
      ['started', 'settled'],
    ]);
    expect(history.entries()).to.deep.equal(entries);
  });

  it('keeps apart the calls of agents that use one id', () => {
    const other = { actionName: 'other' };
    const history = historyOf([
      ...[started('1'), settled('1')],
      ...[started('1'), started('1', 0, other), progress('1'), settled('1', 0, other)],
    ]);
    expect(history.calls.map(typesOf)).to.deep.equal([
      ['started', 'settled'],
      ['started', 'progress'],
      ['started', 'settled'],
    ]);
  });

  it('ignores a call whose start it missed', () => {
    expect(historyOf([progress('a'), settled('a')]).calls).to.be.empty;
  });

  it('keeps a value as it was', () => {
    const output = { items: [1] };
    const history = historyOf([started('a'), settled('a', 0, { output })]);
    output.items.push(2);
    expect(history.entries()[1]).to.deep.include({ output: { items: [1] } });
  });

  it('keeps a note in place of a cycle, and the start of a huge value', () => {
    const input: any = {};
    input.self = input;
    const output = 'x'.repeat(20 * limits.charsOfAValue);
    const [start, end]: any = historyOf([
      started('a', 0, { input }),
      settled('a', 0, { output }),
    ]).entries();
    expect(start.input.self).to.contain('a cycle');
    expect(end.output).to.match(/^x+\[not recorded: .*\]$/);
    expect(end.output.length).to.be.below(limits.charsOfAValue + 100);
  });

  it('keeps the newest calls, and an open one before any that has ended', () => {
    const ids = idsIn(historyOf([started('open'), ...finished(1000)]));
    expect(ids).to.deep.equal(['open', ...times(limits.calls - 1, (n) => `${801 + n}`)]);
  });

  it('drops open calls too if it must, but no pinned one', () => {
    const entries = times(1000, (n) => started(`${n}`));
    const ids = idsIn(historyOf(entries, (call) => call.invocationId === '3'));
    expect(ids).to.deep.equal(['3', ...times(limits.calls - 1, (n) => `${801 + n}`)]);
  });

  it('keeps fewer calls if they are large', () => {
    const history = historyOf(finished(150, { output: 'x'.repeat(90_000) }));
    expect(JSON.stringify(history.entries()).length).to.be.within(
      0.95 * limits.charsInAll,
      1.01 * limits.charsInAll,
    );
    expect(idsIn(history).at(-1)).to.equal('149');
  });

  it("drops a long call's oldest progress, and keeps its start, questions and end", () => {
    const reports = times(11_000, (n) => progress('a', n));
    const history = historyOf([started('a'), question('a'), ...reports, settled('a')]);
    const [call] = history.calls;
    expect(typesOf(call)).to.deep.equal([
      'started',
      'question',
      ...times(limits.stepsOfACall - 3, () => 'progress'),
      'settled',
    ]);
    expect(call.steps.at(-2).entry.at).to.equal(10_999);
    expect(history.entries()[0]).to.include({
      incomplete: 'the panel could not keep 1003 of its steps',
    });
  });

  it('keeps a call of a hundred reports whole, and bounds one whose reports are large', () => {
    const entries = [started('a'), ...times(100, (n) => progress('a', n)), settled('a')];
    expect(historyOf(entries).entries()).to.deep.equal(entries);
    const large = times(200, (n) => ({ ...progress('a', n), data: 'x'.repeat(50_000) }));
    expect(historyOf([started('a'), ...large]).calls[0].chars).to.be.at.most(limits.charsOfACall);
  });

  it('counts the calls that it no longer has', () => {
    expect(historyOf(finished(limits.calls + 7)).droppedCalls).to.equal(7);
  });

  it('bounds a call that only asks questions', () => {
    const [call] = historyOf([started('a'), ...times(10_050, (n) => question('a', `${n}`))]).calls;
    expect(call.steps).to.have.length(limits.stepsOfACall);
    expect(call.steps[0].entry.type).to.equal('started');
  });

  it('clears only what has ended', () => {
    const history = historyOf([started('open'), ...finished(3)]);
    history.clear();
    expect(idsIn(history)).to.deep.equal(['open']);
  });
});
