import { NEVER } from 'rxjs';
import { internalsOf, localHandle, type App, type HandleOptions } from '../core/app/app.js';
import { wellFormedCopy } from '../tools/well-formed.js';
import type { ServedApps, ServerSettings } from './settings.js';

/** How an app presents itself when it is its own MCP server. */
export function serverSettingsFor(app: App): ServerSettings {
  const info = wellFormedCopy(localHandle(app).info);
  return {
    info: { name: info.id, title: info.name, version: info.version ?? '0.0.0' },
    instructions: info.description,
    servesPrompts: true,
    demandsCapabilities: true,
    openTelemetry: true,
    warn: internalsOf(app).onError,
  };
}

/** The app as the only one that is served, in one principal's view. */
export const servedAppsFor = (app: App, options: HandleOptions): ServedApps => ({
  current: new Map([[app.id, localHandle(app, options)]]),
  changed$: NEVER,
});
