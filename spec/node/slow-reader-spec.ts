import { fork } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { Subject } from 'rxjs';
import sinon from 'sinon';
import { resource } from 'tesseron-rx';
import { invoke, progress, subscribe } from 'tesseron-rx/testing';
import { appWith, until } from '../support/apps.js';
import { bundled } from '../support/bundled.js';
import { afterTest, fakeClock, scratchDir } from '../support/cleanup.js';
import { attach, startHost } from '../support/sockets.js';

const padding = 'x'.repeat(10_000);

async function hostInChild(transport) {
  const child = fork(bundled('spec/support/busy-host.ts'), [transport], {
    execArgv: ['--expose-gc'],
  });
  afterTest(() => child.kill());
  const reply = async () => (await once(child, 'message'))[0];
  return { gateway: await attach(await reply()), reply };
}

for (const transport of ['ws', 'uds']) {
  describe(`a slow reader on ${transport}`, () => {
    async function framesOf(app, limits, ...requests) {
      const gateway = await attach(await startHost(app, { transport, limits }));
      const frames = [];
      gateway.send(...requests, invoke('run', {}, { id: 'last' }));
      await gateway.find((frame) => frames.push(frame) && frame.id === 'last');
      return { gateway, frames };
    }
    const paramsOf = (frames, method) =>
      frames.filter((frame) => frame.method === method).map(({ params }) => params);

    // The reader shares this process, so it is stalled for as long as a handler loops.
    function floodingApp(steps) {
      const source = new Subject();
      const app = appWith((_, { progress, log }) => {
        for (let step = 1; step <= steps; step++) {
          progress({ data: step, message: padding });
          log(padding);
          source.next({ step, padding });
        }
      });
      app.register(resource({ name: 'state', source }));
      return app;
    }

    it('loses nothing below the soft limit', async () => {
      const { frames } = await framesOf(floodingApp(200), {}, subscribe('state'));
      expect(
        ['actions/progress', 'log', 'resources/updated'].map(
          (method) => paramsOf(frames, method).length,
        ),
      ).to.deep.equal([200, 200, 200]);
    });

    it('gets the newest progress and value, every answer in order, and a count of dropped logs', async () => {
      const app = floodingApp(1000);
      const { gateway, frames } = await framesOf(
        app,
        { unsentBytes: 100_000 },
        subscribe('state', { id: 's' }),
        invoke('run'),
      );
      const { params: notice } = await gateway.next();
      expect(frames.filter(({ id }) => id).map(({ id }) => id)).to.deep.equal(['s', '1', 'last']);
      for (const id of ['1', 'last']) {
        const own = frames.filter(
          (frame) =>
            frame.id === id ||
            (frame.method === 'actions/progress' && frame.params.invocationId === id),
        );
        expect([own.at(-2).params.data, own.at(-1).id, own.length < 1000]).to.deep.equal([
          1000,
          id,
          true,
        ]);
      }
      expect(paramsOf(frames, 'resources/updated').at(-1).value.step).to.equal(1000);
      expect(paramsOf(frames, 'log').length + notice.meta.dropped).to.equal(2000);
      expect(app.errors[0].message).to.include(`Dropped ${notice.meta.dropped} logs`);
    });

    const calls = (count) =>
      Array.from({ length: count }, (_, id) => invoke('run', {}, { id: String(id) }));

    it('is closed past the hard limit after 10 s, and starts no more work meanwhile', async () => {
      const handler = sinon.spy(() => padding.repeat(100));
      const app = appWith(handler);
      const limits = { unsentBytes: 1e6, unsentBytesHard: 4e6 };
      const host = await startHost(app, { transport, limits });
      const gateway = await attach(host);
      const clock = fakeClock();
      const start = Date.now();
      gateway.pause();
      gateway.send(...calls(100));
      await until(app.events$);
      while (app.errors.length === 0) await clock.tickAsync(500);
      expect(app.errors[0].message).to.include('limits.unsentBytesHard is 4000000');
      expect(Date.now() - start).to.be.at.least(10_000);
      expect(handler.callCount).to.be.below(40);
      await host.nextCode(host.claimCode);
    });

    for (const [kind, settle] of [
      ['one after another', (value) => value],
      ['at once', async (value) => value],
    ] as any) {
      it(`gets 14 answers of 6 MB that are ready ${kind}`, async () => {
        const output = `é😀${padding.repeat(600)}`;
        const gateway = await attach(
          await startHost(
            appWith(() => settle(output)),
            { transport },
          ),
        );
        gateway.send(...calls(14));
        for (let id = 0; id < 14; id++) {
          const { id: answered, result } = await gateway.next();
          expect([answered, result.output === output]).to.deep.equal([String(id), true]);
        }
      });
    }

    it('gets what was sent just before the host stopped', async () => {
      const output = padding.repeat(300);
      const host = await startHost(
        appWith(() => output),
        { transport },
      );
      const gateway = await attach(host);
      gateway.send(...calls(2));
      await until(
        host.app.events$,
        ({ type, invocationId }) => type === 'settled' && invocationId === '1',
      );
      host.subscription.unsubscribe();
      const answers = [await gateway.next(), await gateway.next()];
      expect(answers.map(({ result }) => result.output === output)).to.deep.equal([true, true]);
    });

    it('leaves the process under 64 MB after 200,000 progress frames of 500 bytes', async () => {
      const { gateway, reply } = await hostInChild(transport);
      gateway.pause();
      gateway.send(invoke('flood'));
      expect(await reply()).to.be.below(64e6);
      gateway.resume();
      expect(await gateway.find(({ params }) => params.data === 200_000)).to.include({
        method: 'actions/progress',
      });
    });

    it("gets a handler's report while that handler blocks, even in the middle of other traffic", async () => {
      const { gateway } = await hostInChild(transport);
      const file = join(scratchDir(), 'go');
      gateway.send(
        invoke('unknown', {}, { id: 'a' }),
        invoke('unknown', {}, { id: 'b' }),
        invoke('block', { file }),
      );
      expect(await gateway.find(({ method }) => method)).to.deep.equal(progress({ percent: 1 }));
      writeFileSync(file, '');
      expect((await gateway.next()).result.output).to.equal('released');
    });
  });
}
