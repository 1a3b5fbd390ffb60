import { ApplicationRef, ChangeDetectorRef, inject } from '@angular/core';

/** Gives a function that asks for change detection, as Angular does after an event listener. */
export function injectRenderRequest(): () => void {
  const ownView = inject(ChangeDetectorRef, { optional: true });
  if (ownView) return () => ownView.markForCheck();
  // A service has no view, and any part of the page may show its fields.
  const application = inject(ApplicationRef);
  return () => {
    for (const { injector } of application.components)
      injector.get(ChangeDetectorRef).markForCheck();
  };
}
