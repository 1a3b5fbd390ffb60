import { Writable } from 'node:stream';
import { expect } from 'chai';
import { progress, result } from 'tesseron-rx/testing';
import { batching } from '../../lib/node/sockets/batching.js';
import { fakeClock } from '../support/cleanup.js';

describe('batching', () => {
  /** How many of the frames, sent back to back as 128 bytes each, share each system call. */
  async function batchesOf(frames) {
    fakeClock();
    const batches = [];
    const socket: any = new Writable({
      writev: (chunks, done) => (batches.push(chunks.length), done()),
    });
    const write = batching(socket, (text) => socket.write(text));
    for (const frame of frames) write('x'.repeat(128), frame);
    await new Promise(setImmediate);
    return batches;
  }

  it('sends the first answer at once, and the rest in batches of 2 KiB', async () => {
    expect(await batchesOf(Array(40).fill(result()))).to.deep.equal([1, 16, 16, 7]);
  });

  it("sends a call's first report at once, and its others with the next call's first", async () => {
    const call = (id) => [...Array(20).fill(progress({}, { id })), result(null, { id })];
    expect(await batchesOf(['a', 'b', 'c'].flatMap(call))).to.deep.equal([1, 20, 1, 21, 20]);
  });
});
