import {
  ChangeDetectionStrategy,
  createEnvironmentInjector,
  inject,
  InjectionToken,
  NgZone,
  provideAppInitializer,
  provideEnvironmentInitializer,
  runInInjectionContext,
  signal,
} from '@angular/core';
import { expect } from 'chai';
import { defer, firstValueFrom, of, Subject, switchMap, tap, timer } from 'rxjs';
import { action, ErrorCode, resource } from 'tesseron-rx';
import { expose } from 'tesseron-rx/angular';
import { boom, failureOf } from '../support/apps.js';
import { component, hasZone, startApplication } from './application.js';

const PLACE = new InjectionToken('place');
const run = (handler, settings = {}) => action({ name: 'run', handler, ...settings });

/** An OnPush component, inside another, that shows a plain field. */
function startExposing(offersOf) {
  const child = component(
    {
      selector: 'test-child',
      template: '{{ text }}',
      changeDetection: ChangeDetectionStrategy.OnPush,
      providers: [{ provide: PLACE, useValue: 'the child' }],
    },
    class {
      text = 'before';
      constructor() {
        expose(...[offersOf(this)].flat());
      }
    },
  );
  const root = component(
    {
      template: '@if (isShown()) {<test-child />}',
      imports: [child],
      changeDetection: ChangeDetectionStrategy.OnPush,
    },
    class {
      isShown = signal(true);
    },
  );
  return startApplication({ root });
}

describe('expose', () => {
  it('offers until the component is destroyed, and again with the next one', async () => {
    const { agent, root, text } = await startExposing(() => run(() => 1));
    const counts = [];
    for (const isShown of [true, false, true]) {
      root.isShown.set(isShown);
      await text();
      counts.push(agent.actions.length);
    }
    expect(counts).to.deep.equal([1, 0, 1]);
  });

  it("offers until a service's injector is destroyed, or the Subscription ends", async () => {
    const { agent, application, inContext } = await startApplication();
    const injector = createEnvironmentInjector([], application.injector);
    runInInjectionContext(injector, () => expose(run(() => 1)));
    const other = inContext(() => expose(action({ name: 'other', handler: () => 2 })));
    injector.destroy();
    expect(agent.actions.map(({ name }) => name)).to.deep.equal(['other']);
    other.unsubscribe();
    expect(agent.actions).to.be.empty;
  });

  for (const provideInitializer of [provideAppInitializer, provideEnvironmentInitializer])
    it(`offers from the start, in ${provideInitializer.name}`, async () => {
      const providers = [provideInitializer(() => void expose(run(() => 1)))];
      const { agent } = await startApplication({ providers });
      expect(await agent.call('run')).to.equal(1);
    });

  it('serves a name from the newer of two owners, and then from the one that is left', async () => {
    const { agent, application } = await startApplication();
    const [, newer] = ['older', 'newer'].map((owner) => {
      const injector = createEnvironmentInjector([], application.injector);
      runInInjectionContext(injector, () => expose(run(() => owner)));
      return injector;
    });
    expect(await agent.call('run')).to.equal('newer');
    newer.destroy();
    expect(await agent.call('run')).to.equal('older');
  });

  it("finishes a running call, and fails a queued one, when a service's injector is destroyed", async () => {
    const { agent, application } = await startApplication();
    const injector = createEnvironmentInjector([], application.injector);
    const handler = () => timer(0);
    runInInjectionContext(injector, () => expose(run(handler, { concurrency: 'concat' })));
    const [running, queued] = [agent.call('run'), failureOf(agent.call('run'))];
    injector.destroy();
    expect(await running).to.equal(0);
    expect((await queued).message).to.include('is no longer offered');
  });

  it("keeps a cancelled async handler's turn, and all that a definition tells a client", async () => {
    const [gate$, starts] = [new Subject<void>(), []];
    const handler = async ({ n }) => (starts.push(n), n === 1 && (await firstValueFrom(gate$)));
    const { agent, inContext } = await startApplication();
    inContext(() =>
      expose(
        action({ name: 'run', title: 'Run it', meta: { a: 1 }, concurrency: 'concat', handler }),
      ),
    );
    expect(agent.actions[0]).to.deep.include({ title: 'Run it', meta: { a: 1 } });

    agent.call('run', { n: 1 }).cancel();
    const second = agent.call('run', { n: 2 });
    await new Promise(setImmediate);
    expect(starts).to.deep.equal([1]);
    gate$.next();
    await second;
    expect(starts).to.deep.equal([1, 2]);
  });

  it('lets a call finish that destroys its own component', async () => {
    const page = await startExposing(() =>
      run(async () => {
        page.root.isShown.set(false);
        await firstValueFrom(timer(0));
        return 'left';
      }),
    );
    expect([await page.agent.call('run'), await page.text(), page.errors]).to.deep.equal([
      'left',
      '',
      [],
    ]);
  });

  it('needs an injection context, and definitions', async () => {
    const { inContext } = await startApplication();
    expect(() => expose(run(boom))).to.throw('expose() can only be used within an injection');
    expect(() => inContext(() => expose(undefined))).to.throw(TypeError, 'action()');
  });

  it("runs handlers, their Observables, middleware and reads in the component's context", async () => {
    const later = (_, next) => (inject(PLACE), timer(0).pipe(switchMap(next)));
    const { agent } = await startExposing(() => [
      run(() => inject(PLACE)),
      action({ name: 'lazy', handler: () => defer(() => of(inject(PLACE))) }),
      action({ name: 'later', use: [later, later], handler: () => inject(PLACE) }),
      resource({ name: 'plain', read: () => inject(PLACE) }),
      resource({ name: 'own', readFor: () => inject(PLACE) }),
      resource({ name: 'live', sourceFor: () => of(inject(PLACE)) }),
    ]);
    const places = await Promise.all([
      ...['run', 'lazy', 'later'].map((name) => agent.call(name)),
      ...['plain', 'own', 'live'].map((name) => agent.read(name)),
    ]);
    expect(places).to.deep.equal(Array(6).fill('the child'));
  });

  if (hasZone)
    it("runs a handler's timers in Angular's zone", async () => {
      const { agent } = await startExposing(() =>
        run(() => timer(0).pipe(switchMap(() => of(NgZone.isInAngularZone())))),
      );
      expect(await agent.call('run')).to.be.true;
    });

  describe('renders a plain field that was changed', () => {
    it('by a handler that is still running', async () => {
      const { agent, text } = await startExposing((view) =>
        run(() => ((view.text = 'busy'), new Subject())),
      );
      agent.call('run');
      expect(await text()).to.equal('busy');
    });

    it('at each value of an Observable, and at its cancel', async () => {
      const steps$ = new Subject();
      const { agent, text } = await startExposing((view) =>
        run(() =>
          steps$.pipe(
            tap({ next: (step) => (view.text = step), unsubscribe: () => (view.text = 'stopped') }),
          ),
        ),
      );
      const call = agent.call('run');
      await text();
      steps$.next('one');
      expect(await text()).to.equal('one');
      call.cancel();
      expect(await text()).to.equal('stopped');
    });

    it('after an await, at a progress report and at a failure', async () => {
      const steps$ = new Subject();
      const { agent, text } = await startExposing((view) =>
        run(async (_, ctx) => {
          view.text = await firstValueFrom(steps$);
          ctx.progress({ percent: 50 });
          view.text = await firstValueFrom(steps$);
          boom();
        }),
      );
      const call = agent.call('run');
      await text();
      steps$.next('half');
      await firstValueFrom(call.progress$);
      expect(await text()).to.equal('half');
      steps$.next('failed');
      expect((await failureOf(call)).code).to.equal(ErrorCode.HandlerError);
      expect(await text()).to.equal('failed');
    });

    it('in a service', async () => {
      class Greeter {
        text = 'before';
        constructor() {
          expose(run(() => firstValueFrom(timer(0)).then(() => (this.text = 'after'))));
        }
      }
      const { agent, text } = await startApplication({
        root: component(
          { template: '{{ greeter.text }}', changeDetection: ChangeDetectionStrategy.OnPush },
          class {
            greeter = inject(Greeter);
          },
        ),
        providers: [{ provide: Greeter, useFactory: () => new Greeter() }],
      });
      await agent.call('run');
      expect(await text()).to.equal('after');
    });
  });
});
