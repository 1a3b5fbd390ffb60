import {
  ApplicationRef,
  assertInInjectionContext,
  ChangeDetectorRef,
  DestroyRef,
  inject,
  Injector,
  NgZone,
  runInInjectionContext,
  untracked,
} from '@angular/core';
import { filter, Observable, tap, type Subscription } from 'rxjs';
import { internalsOf, type Offer } from '../core/app/app.js';
import { promiseListenerOf } from '../core/context/context.js';
import { result$ } from '../core/running/result.js';
import { injectTesseron } from './provide-tesseron.js';

/** Gives a function that asks for change detection, as Angular does after an event listener. */
function injectRenderRequest(): () => void {
  const ownView = inject(ChangeDetectorRef, { optional: true });
  if (ownView) return () => ownView.markForCheck();
  // A service has no view, and any part of the page may show its fields.
  const application = inject(ApplicationRef);
  return () => {
    for (const { injector } of application.components)
      injector.get(ChangeDetectorRef).markForCheck();
  };
}

type AppFunction = (...args: never[]) => unknown;
type Wrapper = (run: AppFunction) => AppFunction;

/** A copy of the offer, with a wrapper around each of its functions that serve an agent. */
function wrapFunctions(offer: Offer, wrapHandler: Wrapper, wrapReader: Wrapper): Offer {
  const copy: Record<string, unknown> = { ...offer };
  const wrap = (key: string, wrapper: Wrapper): void => {
    if (copy[key]) copy[key] = wrapper(copy[key] as AppFunction);
  };
  wrap('handler', wrapHandler);
  for (const key of ['read', 'readFor', 'sourceFor']) wrap(key, wrapReader);
  if (offer?.kind === 'action') copy['use'] = offer.use.map(wrapHandler);
  return copy as unknown as Offer;
}

/**
 * Offers actions and resources until the component or service that calls it is destroyed.
 * Handlers run in its injection context, and what they change is rendered.
 *
 * ```ts
 * constructor() {
 *   expose(action({ name: 'clearCart', handler: () => inject(Cart).clear() }));
 * }
 * ```
 */
export function expose(...offers: Offer[]): Subscription {
  assertInInjectionContext(expose);
  const { app } = injectTesseron();
  const { onError } = internalsOf(app);
  const injector = inject(Injector);
  const zone = inject(NgZone);
  const render = injectRenderRequest();

  // The subscription is in the context too, since that is when an Observable does its work.
  const inContext =
    (run: AppFunction) =>
    (...args: never[]): Observable<unknown> =>
      new Observable((subscriber) => {
        // A handler's second argument is the context, and a middleware's first one holds it.
        const [first, second] = args as ({ ctx?: unknown } | undefined)[];
        const onPromise = promiseListenerOf(second) ?? promiseListenerOf(first?.ctx);
        return runInInjectionContext(injector, () =>
          result$(() => run(...args), { onError, onPromise }).subscribe(subscriber),
        );
      });

  const withRendering: Wrapper =
    (run) =>
    (...args) =>
      new Observable((subscriber) =>
        zone.run(() => {
          const work$ = inContext(run)(...args);
          work$.pipe(tap({ next: render, finalize: render })).subscribe(subscriber);
          render();
        }),
      );

  const copies = offers.map((offer) => wrapFunctions(offer, withRendering, inContext));
  const registration = zone.runOutsideAngular(() => untracked(() => app.register(...copies)));
  // A Promise shows nothing of its steps, but one that reports has likely changed something.
  const names = new Set(offers.map(({ name }) => name));
  registration.add(
    app.events$
      .pipe(filter(({ type, actionName }) => type === 'progress' && names.has(actionName)))
      .subscribe(render),
  );
  registration.add(
    inject(DestroyRef).onDestroy(() => zone.runOutsideAngular(() => registration.unsubscribe())),
  );
  return registration;
}
