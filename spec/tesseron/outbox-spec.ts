import { Writable } from 'node:stream';
import { expect } from 'chai';
import sinon from 'sinon';
import { streamOutlet } from '../../lib/rpc/node/stream-outlet.js';
import { DEFAULT_LIMITS, MIB } from '../../lib/protocol/limits.js';
import { Outbox } from '../../lib/tesseron/outbox.js';
import { notification } from '../support/apps.js';
import { fakeClock, owned } from '../support/cleanup.js';

const answer = (id, result: unknown = null) => ({ jsonrpc: '2.0', id, result });
const value = (value) => notification('resources/updated', { subscriptionId: 's', value });

describe('an outbox whose reader is slow', () => {
  let clock;
  beforeEach(() => (clock = fakeClock()));

  /** Its stream is already full. `read` takes the next write, and says whether there was one. */
  function slowOutbox(limits = {}) {
    const written = [];
    const unread = [];
    const abort = sinon.spy();
    const stream = new Writable({
      write: (chunk, _, done) => unread.push(() => (written.push(chunk), done())),
    });
    const wire = { ...streamOutlet(stream), abort };
    const outbox = owned(new Outbox(wire, { ...DEFAULT_LIMITS, ...limits }, expect.fail as any));
    stream.write(Buffer.alloc(MIB));
    const read = () => unread.length > 0 && (unread.shift()(), true);
    const readAll = () => {
      while (read());
      return written.slice(1).map((chunk) => JSON.parse(chunk));
    };
    return { send: (...frames) => frames.forEach(outbox.sendFrame), outbox, abort, read, readAll };
  }

  it('sends every list under the soft limit, and only the newest of each past it', () => {
    const lists = [1, 2, 3].flatMap((n) => [
      notification('actions/list_changed', { actions: [n] }),
      notification('resources/list_changed', { resources: [n] }),
    ]);
    for (const [unsentBytes, expected] of [
      [8 * MIB, lists],
      [MIB, lists.slice(-2)],
    ]) {
      const { send, readAll } = slowOutbox({ unsentBytes });
      send(...lists);
      expect(readAll()).to.deep.equal(expected);
    }
  });

  it('never gives up on one that takes a little every 9 s, even of one long frame', () => {
    const { send, abort, read } = slowOutbox({ unsentBytesHard: MIB });
    send(answer(1, 'x'.repeat(6 * MIB)));
    for (let turn = 0; turn < 20; turn++) {
      clock.tick(9000);
      expect(read()).to.be.true;
    }
    clock.tick(9999);
    expect(abort.called).to.be.false;
    clock.tick(1);
    expect(abort.firstCall.args[0].message).to.include('The peer is not reading');
  });

  it('keeps one that a shorter value has brought back under the hard limit', () => {
    const { send, abort } = slowOutbox({ unsentBytes: MIB, unsentBytesHard: 2 * MIB });
    send(value('x'.repeat(2 * MIB)), value(''));
    clock.tick(60_000);
    expect(abort.called).to.be.false;
  });

  it('does not hold against it the time that this process was blocked', () => {
    const { send, abort } = slowOutbox({ unsentBytesHard: MIB });
    send(answer(1));
    clock.jump(60_000);
    expect(abort.called).to.be.false;
  });

  it('waits for good under the hard limit, with no timer', () => {
    const { send, readAll } = slowOutbox();
    send(answer(1));
    expect([clock.countTimers(), readAll()]).to.deep.equal([0, [answer(1)]]);
  });

  it('refuses a long answer 256 MiB past the hard limit, and still takes a short one', () => {
    const { send } = slowOutbox({ unsentBytesHard: MIB });
    const long = answer(1, 'x'.repeat(15 * MIB));
    send(...Array(18).fill(long));
    expect(() => send(long)).to.throw('too much is unread: limits.unsentBytesHard');
    expect(() => send(answer(2))).not.to.throw();
  });

  for (const [values, waitedMs, place] of [
    [20_000, 250, 0],
    [20_000, 249, 20_000],
    [10_000, 5000, 10_000],
  ]) {
    it(`puts an answer that waited ${waitedMs} ms behind ${values} values at ${place}`, () => {
      const { send, readAll } = slowOutbox();
      const steps = Array.from({ length: values }, (_, step) => step);
      send(...steps.map(value), answer('a'));
      clock.tick(waitedMs);
      const frames = readAll();
      expect(frames.findIndex(({ id }) => id === 'a')).to.equal(place);
      expect(frames.flatMap(({ params }) => params?.value ?? [])).to.deep.equal(steps);
    });
  }
});
