import { PassThrough } from 'node:stream';
import { expect } from 'chai';
import fc from 'fast-check';
import { noop } from 'rxjs';
import { unixLink } from '../../lib/node/sockets/unix-link.js';
import { DEFAULT_LIMITS } from '../../lib/protocol/limits.js';

describe("for any chunking of a socket's bytes", () => {
  const frames = fc.array(
    fc.record({ text: fc.string({ unit: 'grapheme' }), lines: fc.constant('a\nb') }),
  );
  const endings = fc.constantFrom('\n', '\r\n', '\n\n', '\n \n');
  const sizes = fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1 });

  it('the same frames arrive, with their characters whole', () => {
    fc.assert(
      fc.property(frames, endings, sizes, (sent, ending, chunkSizes) => {
        const socket = Object.assign(new PassThrough(), { destroySoon: noop });
        const received = [];
        const reading = unixLink(socket as any, {
          end: 'host',
          limits: DEFAULT_LIMITS,
          onError: noop,
        }).inbound$.subscribe((frame) => received.push(frame));
        const bytes = Buffer.from(sent.map((frame) => JSON.stringify(frame) + ending).join(''));
        for (let start = 0, turn = 0; start < bytes.length; turn++) {
          socket.emit(
            'data',
            bytes.subarray(start, (start += chunkSizes[turn % chunkSizes.length])),
          );
        }
        reading.unsubscribe();
        expect(received).to.deep.equal(sent);
      }),
      { seed: 20_261_225, numRuns: 300 },
    );
  });
});
