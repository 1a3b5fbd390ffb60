import { credentials, type Credentials } from '../protocol/shapes.js';
import type { CredentialStore } from '../tesseron/host/handshake.js';

/**
 * Credentials that outlive a reload. Storage may be blocked, full or corrupt: then the tab just
 * gets a fresh code.
 */
export function sessionStore(key: string): CredentialStore {
  return {
    get credentials(): Credentials | undefined {
      try {
        return credentials.parse(JSON.parse(sessionStorage.getItem(key)!));
      } catch {
        return undefined;
      }
    },
    set credentials(value: Credentials | undefined) {
      try {
        sessionStorage.setItem(key, JSON.stringify(value ?? null));
      } catch {
        // The session still works; it only cannot be resumed.
      }
    },
  };
}
