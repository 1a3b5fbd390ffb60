import { NEVER } from 'rxjs';
import { internalsOf, localHandle, type App, type HandleOptions } from '../core/app.js';
import type { ServedApps, ServerSettings } from './settings.js';

/** How an app presents itself when it is its own MCP server. */
export function settingsOf(app: App): ServerSettings {
  const { info } = localHandle(app);
  return {
    info: { name: info.id, title: info.name, version: info.version ?? '0.0.0' },
    instructions: info.description,
    servesPrompts: true,
    demandsCapabilities: true,
    openTelemetry: true,
    warn: internalsOf(app).onError,
  };
}

export const viewOf = (app: App, options: HandleOptions): ServedApps => ({
  current: new Map([[app.id, localHandle(app, options)]]),
  changed$: NEVER,
});
