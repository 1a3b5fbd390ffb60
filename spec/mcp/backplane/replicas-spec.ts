import { expect } from 'chai';
import { asyncScheduler, EMPTY, noop, of, timer } from 'rxjs';
import sinon from 'sinon';
import { connectTo } from '../../../lib/mcp/backplane/backplane.js';
import { memoryBackplane } from '../../../lib/mcp/backplane/memory.js';
import { ReplicaGone, ReplicaLost, Replicas } from '../../../lib/mcp/backplane/replicas.js';
import { transportClosed } from '../../../lib/protocol/errors.js';
import { marbles } from '../../support/apps.js';
import { counted } from '../support.js';

describe('a request to another replica', () => {
  function twoReplicas() {
    const backplane = memoryBackplane();
    const [a, b] = [1, 2].map(() => new Replicas(connectTo(backplane, 'test', noop), false));
    const work$ = counted(timer(3_600_000));
    b.serve('work', () => work$);
    return { a, b, work$, answer$: a.ask$(b.id, 'work', {}) };
  }

  it('fails after 1.8 s if that replica is gone, and at once if this one closes', () => {
    marbles(({ expectObservable }) => {
      const [waiting, closing] = [twoReplicas(), twoReplicas()];
      for (const { b } of [waiting, closing]) b.unsubscribe();
      timer(5).subscribe(() => closing.a.unsubscribe());
      expectObservable(waiting.answer$).toBe('1800ms #', {}, new ReplicaGone());
      expectObservable(closing.answer$).toBe('5ms #', {}, transportClosed());
    });
  });

  it('reaches a replica that begins to listen only after the first ping', () => {
    marbles(({ expectObservable }) => {
      const { a, b } = twoReplicas();
      b.serve('greet', () => of('hi'));
      const unheard = sinon.stub((a as any).shared, 'publish$').returns(of(0));
      timer(500).subscribe(() => unheard.restore());
      expectObservable(a.ask$(b.id, 'greet', {})).toBe('600ms (x|)', { x: 'hi' });
    });
  });

  it('counts as possibly served once three heartbeats have gone unanswered', () => {
    const failures = [];
    marbles(() => {
      const { b, answer$ } = twoReplicas();
      answer$.subscribe({
        error: (error) => failures.push([asyncScheduler.now(), error instanceof ReplicaLost]),
      });
      timer(1).subscribe(() => b.unsubscribe());
    });
    expect(failures).to.deep.equal([[7400, true]]);
  });

  it('is ended 30 s after its asker has fallen silent', () => {
    marbles(({ expectObservable }) => {
      const { a, work$, answer$ } = twoReplicas();
      answer$.subscribe({ error: noop });
      sinon.stub((a as any).shared, 'publish$').returns(EMPTY);
      expectObservable(work$.count$).toBe('a 29999ms b', { a: 1, b: 0 });
    });
  });
});
