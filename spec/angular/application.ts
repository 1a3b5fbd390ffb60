import {
  Component,
  PLATFORM_ID,
  provideZoneChangeDetection,
  provideZonelessChangeDetection,
  runInInjectionContext,
} from '@angular/core';
import { bootstrapApplication } from '@angular/platform-browser';
import { INITIAL_CONFIG, platformServer } from '@angular/platform-server';
import { injectTesseron, provideTesseron } from 'tesseron-rx/angular';
import { testAgent } from 'tesseron-rx/testing';
import { afterTest } from '../support/cleanup.js';

export const hasZone = process.env.ANGULAR_MODE === 'zone.js';
export const changeDetection = () =>
  hasZone ? provideZoneChangeDetection() : provideZonelessChangeDetection();

export const component = (metadata, type = class {}) =>
  Component({ selector: 'test-root', template: '', ...metadata })(type);

/** Bootstraps on the DOM that Angular has for servers, as if it were in a browser. */
export async function startApplication({
  root = component({}),
  features = [],
  providers = [],
} = {}) {
  const errors = [];
  const platformRef = platformServer([
    { provide: INITIAL_CONFIG, useValue: { document: '<test-root></test-root>' } },
  ]);
  afterTest(() => platformRef.destroy());
  const application = await bootstrapApplication(
    root,
    {
      providers: [
        changeDetection(),
        { provide: PLATFORM_ID, useValue: 'browser' },
        provideTesseron(
          { id: 'test', name: 'Test', onError: (error) => errors.push(error) },
          ...features,
        ),
        ...providers,
      ],
    },
    { platformRef },
  );
  await application.whenStable();
  const inContext = (run) => runInInjectionContext(application.injector, run);
  const tesseron = inContext(injectTesseron);
  const [{ instance, location }] = application.components;
  return {
    ...tesseron,
    application,
    errors,
    inContext,
    root: instance,
    agent: testAgent(tesseron.app),
    /** The page's text, once Angular has done what it means to. Nothing here forces a check. */
    text: () => application.whenStable().then(() => location.nativeElement.textContent),
    textNow: () => location.nativeElement.textContent,
  };
}
