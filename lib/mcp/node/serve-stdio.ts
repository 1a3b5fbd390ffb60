import { defer, type Observable } from 'rxjs';
import { internalsOf, type App } from '../../core/app/app.js';
import type { Principal } from '../../core/app/principal.js';
import { contained } from '../../util/operators/contain.js';
import { countSetting } from '../../util/count-setting.js';
import { reportUnknownOptions } from '../../util/unknown-options.js';
import { ownSession } from '../own-server.js';
import { onStdio$ } from './stdio.js';

/** What `serveStdio()` takes. */
export interface StdioOptions {
  /** Who the client is, for `ctx.principal` and `allow`. */
  readonly principal?: Principal;
}

/**
 * Serves the app to the MCP client that started this process. It completes when stdin ends.
 * Stdout belongs to the protocol, so log to stderr.
 *
 * ```ts
 * serveStdio(app).subscribe({ complete: () => process.exit() });
 * ```
 */
export function serveStdio(app: App, options: StdioOptions = {}): Observable<never> {
  const { onError } = internalsOf(app);
  reportUnknownOptions('serveStdio()', options, ['principal'], onError);
  const serving$ = defer(() => {
    const limits = {
      resultChars: countSetting(process.env, 'TESSERON_RESULT_CHARS', 'characters', 1),
    };
    return onStdio$(
      (handled$) => ownSession(app, { principal: options.principal, limits, handled$ }),
      onError,
    );
  });
  return contained(serving$, onError);
}
