import { Subscription, type Observable } from 'rxjs';
import { internalsOf, type App } from '../core/app/app.js';
import type { HostState } from '../tesseron/host/handshake.js';
import { contained } from '../util/operators/contain.js';
import { reportUnknownOptions } from '../util/unknown-options.js';
import { CONTENT } from './styles/content.js';
import { FRAME } from './styles/frame.js';
import { MARBLES } from './styles/marbles.js';
import { panelView } from './views/panel-view.js';

const STYLES = FRAME + CONTENT + MARBLES;

/** The options of `mountPanel()`. */
export interface PanelOptions {
  /** What the badge shows. The panel subscribes to it once, so `connect(app)` connects. */
  readonly state$?: Observable<HostState> | undefined;
  /** Where the panel's element goes. Default: the page's body. */
  readonly parent?: ParentNode | undefined;
}

/**
 * Puts an inspector for the app in the page, until the Subscription ends. Where there is no
 * document, as on a server that renders pages, it does nothing.
 *
 * ```ts
 * const panel = mountPanel(app, { state$: connect(app) });
 * ```
 */
export function mountPanel(app: App, options: PanelOptions = {}): Subscription {
  const { state$, parent } = options;
  const { onError } = internalsOf(app);
  reportUnknownOptions('mountPanel()', options, ['state$', 'parent'], onError);
  if (typeof document === 'undefined') return new Subscription();

  const { element, updates$ } = panelView(app, state$, onError);
  const host = document.createElement('tesseron-panel');
  const root = host.attachShadow({ mode: 'open' });
  // A Content Security Policy would refuse a <style> element.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLES);
  root.adoptedStyleSheets = [sheet];
  root.append(element);
  // The page cannot tell that these were typed into a field, and would take them for shortcuts.
  for (const type of ['keydown', 'keypress', 'keyup'])
    root.addEventListener(type, (event) => event.stopPropagation());
  (parent ?? document.body ?? document.documentElement).append(host);

  const mounted = new Subscription(() => host.remove());
  mounted.add(contained(updates$, onError).subscribe());
  return mounted;
}
