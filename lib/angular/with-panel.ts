import { isDevMode } from '@angular/core';
import { Subscription } from 'rxjs';
import { internalsOf } from '../core/app/app.js';
import type { TesseronFeature } from './provide-tesseron.js';

/** The options of `withPanel()`. */
export interface WithPanelOptions {
  /** Default: only in development, since whoever sees the panel can run the app's actions. */
  readonly enabled?: boolean;
}

/**
 * Puts the inspector in the page, with the connection's state if there is a bridge. Its code is a
 * lazy chunk, which a page loads only if it shows the panel.
 *
 * ```ts
 * provideTesseron({ id: 'shop', name: 'Shop' }, withPanel());
 * ```
 */
export function withPanel({ enabled }: WithPanelOptions = {}): TesseronFeature {
  return {
    start(app, state$) {
      const shown = new Subscription();
      if (enabled ?? isDevMode())
        import('../panel/index.js')
          .then(({ mountPanel }) => shown.closed || shown.add(mountPanel(app, { state$ })))
          .catch(internalsOf(app).onError);
      return shown;
    },
  };
}
