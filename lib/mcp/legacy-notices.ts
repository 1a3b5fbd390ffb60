import {
  ProtocolError,
  ProtocolErrorCode,
  ResourceNotFoundError,
  type Server,
  type ServerEvent,
} from '@modelcontextprotocol/server';
import { noop, Subscription } from 'rxjs';
import { listChanges$, toNotification } from './changes.js';
import { findResource } from './resource-list.js';
import type { Service } from './service.js';
import type { ServedApps } from './settings.js';
import type { Visitor } from './visitor.js';
import { Watches } from './watches.js';

const LIST_CHANGES = [
  'tools_list_changed',
  'prompts_list_changed',
  'resources_list_changed',
] as const;

/** What one 2025 client is told unasked: changes of the lists, and of what it has subscribed to. */
export class LegacyNotices extends Subscription {
  /** For each URI, its place in the principal's quota. */
  readonly #subscribed = new Map<string, Subscription>();
  #watches: Watches | undefined;

  constructor(
    private readonly server: Server,
    private readonly service: Service,
    apps: ServedApps,
  ) {
    super(() => {
      this.pause();
      this.#subscribed.forEach((place) => place.unsubscribe());
    });
    this.#listen(apps);
  }

  subscribe(uri: string, { apps, owner }: Visitor): void {
    const found = findResource(apps, uri);
    if (!found) throw new ResourceNotFoundError(uri);
    if (!found.resource.subscribable)
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `Resource not subscribable: ${uri}`);
    if (this.closed || this.#subscribed.has(uri)) return;
    this.#subscribed.set(uri, this.service.subscriptions.take(owner));
    this.#watches?.start(uri, apps);
  }

  forget(uri: string): void {
    this.#watches?.stop(uri);
    this.#subscribed.get(uri)?.unsubscribe();
    this.#subscribed.delete(uri);
  }

  /** Lets go of the app's sources while the client cannot hear. */
  pause(): void {
    this.#watches?.unsubscribe();
    this.#watches = undefined;
  }

  /** Goes on in the view of whoever opened the new stream. Anything may have changed unheard. */
  resume(apps: ServedApps): void {
    if (this.closed) return;
    const wasPaused = !this.#watches;
    this.pause();
    this.#listen(apps);
    for (const uri of this.#subscribed.keys()) this.#send({ kind: 'resource_updated', uri });
    if (wasPaused) for (const kind of LIST_CHANGES) this.#send({ kind });
  }

  #listen(apps: ServedApps): void {
    const { warn, servesPrompts } = this.service.settings;
    const onUpdate = (uri: string): void => this.#send({ kind: 'resource_updated', uri });
    const watches = (this.#watches = new Watches(apps, onUpdate, warn));
    const wanted = {
      toolsListChanged: true,
      resourcesListChanged: true,
      promptsListChanged: servesPrompts,
    };
    watches.add(listChanges$(apps, wanted).subscribe((event) => this.#send(event)));
    for (const uri of this.#subscribed.keys()) watches.start(uri, apps);
  }

  #send(event: ServerEvent): void {
    this.server.notification(toNotification(event)).catch(noop);
  }
}
