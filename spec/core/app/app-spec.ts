import { mkdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { reactive } from '@vue/reactivity';
import { expect } from 'chai';
import { build } from 'esbuild';
import { firstValueFrom, map, NEVER } from 'rxjs';
import { action, TesseronError } from 'tesseron-rx';
import { cancel, error, invoke, testAgent } from 'tesseron-rx/testing';
import { appOf, appWith, boom, expectFrames, failureOf } from '../../support/apps.js';

describe('an app', () => {
  it('works behind a Proxy, and so does its context', async () => {
    const app: any = reactive(appOf());
    app.register(action({ name: 'run', handler: (_, ctx) => reactive(ctx).signal.aborted }));
    const started = firstValueFrom(app.events$.pipe(map(({ type }) => type)));
    expect([await testAgent(app).call('run'), await started]).to.deep.equal([false, 'started']);
  });

  it('gives each of its agents invocation ids of its own', async () => {
    const app = appWith((_, ctx) => ctx.invocationId);
    const [first, second] = [testAgent(app), testAgent(app)];
    const ids = await Promise.all([first, second, first, second].map((agent) => agent.call('run')));
    expect(ids).to.deep.equal(['inv-1', 'inv-2-1', 'inv-2', 'inv-2-2']);
  });

  it('skips falsy middleware, and runs what follows', async () => {
    const guard = () => boom();
    for (const falsy of [undefined, null, false]) {
      const app = appWith(() => 'ran', { use: [falsy, guard] });
      app.use(falsy as any);
      expect((await failureOf(testAgent(app).call('run'))).message).to.equal('boom');
    }
  });
});

describe('a second copy of this package, with its own RxJS', () => {
  let copy;

  before(async () => {
    mkdirSync('.cache', { recursive: true });
    const outfile = resolve('.cache', 'second-copy.mjs');
    const contents = `export * from 'tesseron-rx'; export * as rx from 'rxjs';`;
    await build({ stdin: { contents, resolveDir: '.' }, bundle: true, format: 'esm', outfile });
    copy = await import(pathToFileURL(outfile).href);
  });

  it('makes apps that this one serves', async () => {
    const app = copy.createApp({ id: 'copy', name: 'Copy' });
    app.register(action({ name: 'run', handler: (_, ctx) => ctx.confirm$('?') }));
    const agent = testAgent(app, { onElicit: () => ({ action: 'maybe' }) as any });
    expect(await agent.call('run')).to.be.false;
  });

  it('makes errors that are answers as they stand', () => {
    const thrown = new copy.TesseronError(7, 'Mine', { why: 1 });
    expect(thrown).to.be.instanceOf(TesseronError);
    const e = error(7, { message: 'Mine', data: { why: 1 } });
    expectFrames(
      appWith(() => copy.rx.throwError(() => thrown)),
      'i',
      'e',
      { i: invoke('run'), e },
    );
  });

  it("leaves a user's own subclass its usual instanceof", () => {
    class Mine extends TesseronError {}
    expect([
      new Mine(1, '') instanceof Mine,
      new TesseronError(1, '') instanceof Mine,
    ]).to.deep.equal([true, false]);
  });

  it("has operators that leave the context's streams when they are done", () => {
    const heard = [];
    const app = appWith((_, ctx) => {
      copy.rx
        .merge(ctx.cancellation$)
        .subscribe((why) => heard.push(why))
        .unsubscribe();
      return copy.rx.NEVER.pipe(copy.rx.mergeWith(NEVER));
    });
    expectFrames(app, 'ic', '-e', { i: invoke('run'), c: cancel(), e: error(-32001) });
    expect(heard).to.be.empty;
  });
});
