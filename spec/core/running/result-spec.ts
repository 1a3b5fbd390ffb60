import { Readable } from 'node:stream';
import { expect } from 'chai';
import { finalize, firstValueFrom, map, range, Subject } from 'rxjs';
import rxjs6 from 'rxjs-6';
import sinon from 'sinon';
import { resource } from 'tesseron-rx';
import { cancel, invoke, subscribe, testAgent, unsubscribe } from 'tesseron-rx/testing';
import { appOf, appWith, boom, failureOf, openSession, until } from '../../support/apps.js';

describe('an Observable of RxJS 6', () => {
  it('gives its last value', async () => {
    expect(await testAgent(appWith(() => rxjs6.of(1, 2))).call('run')).to.equal(2);
  });

  it('is torn down, as an output, under middleware and as a source', () => {
    const teardown = sinon.spy();
    const source: any = new rxjs6.Observable(() => teardown);
    const app = appWith(() => source);
    app.register(resource({ name: 'state', source }));
    const { send } = openSession(app);
    send(invoke('run'), cancel(), subscribe('state'), unsubscribe());
    app.use((_, next) => next());
    send(invoke('run'), cancel());
    expect(teardown.callCount).to.equal(3);
  });
});

describe('a stream that is pulled', () => {
  async function* counting(last = () => 2) {
    yield 1;
    yield last();
  }
  const webStreamOf = (generator) => (ReadableStream as any).from(generator);

  for (const [kind, wrap] of Object.entries({
    'an async generator': (generator) => generator,
    'a ReadableStream': webStreamOf,
    'a Promise of a ReadableStream': async (generator) => webStreamOf(generator),
    "Node's Readable": (generator) => Readable.from(generator),
  })) {
    it(`gives its last value, or its error: ${kind}`, async () => {
      expect(await testAgent(appWith(() => wrap(counting()))).call('run')).to.equal(2);
      const app = appWith(() => wrap(counting(boom)));
      expect([(await failureOf(testAgent(app).call('run'))).message, app.errors]).to.deep.equal([
        'boom',
        [],
      ]);
    });

    it(`is stopped by a cancel: ${kind}`, async () => {
      const steps$ = new Subject<string>();
      async function* endless() {
        try {
          for (;;) {
            await new Promise(setImmediate);
            steps$.next('step');
            yield 1;
          }
        } finally {
          steps$.next('stopped');
        }
      }
      const call = testAgent(appWith(() => wrap(endless()))).call('run');
      await until(steps$);
      call.cancel();
      expect(await until(steps$, (step) => step === 'stopped')).to.equal('stopped');
    });
  }

  it('is cancelled at once, even while it has nothing to give', () => {
    const cancelled = sinon.spy();
    testAgent(appWith(() => new ReadableStream({ cancel: cancelled })))
      .call('run')
      .cancel();
    expect(cancelled.callCount).to.equal(1);
  });

  it('is not an object that has data of its own', async () => {
    const page = { data: [1], [Symbol.asyncIterator]: counting };
    expect(await testAgent(appWith(() => page)).call('run')).to.deep.equal({ data: [1] });
  });
});

describe("the app's streams", () => {
  it('stop at once when they are synchronous and only one value is wanted', async () => {
    const seen = sinon.spy((n) => n);
    const agent = testAgent(appOf(resource({ name: 'n', source: range(1000).pipe(map(seen)) })));
    expect([await agent.read('n'), seen.callCount]).to.deep.equal([0, 1]);
  });

  it('cannot throw a teardown at whoever completes them', async () => {
    const source = new Subject();
    const app = appWith(() => source.pipe(finalize(boom)));
    const call = testAgent(app).call('run');
    source.complete();
    expect([await call, ((await firstValueFrom(app.errors$)) as Error).message]).to.deep.equal([
      null,
      'boom',
    ]);
  });
});
