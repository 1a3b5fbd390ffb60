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

/** What one 2025 client is told unasked: changes of the lists, and of what it has subscribed to. */
export class LegacyNotices extends Subscription {
  readonly #subscribed = new Map<string, { apps: ServedApps; place: Subscription }>();
  #watches: Watches | undefined;

  constructor(
    private readonly server: Server,
    private readonly service: Service,
    private readonly apps: ServedApps,
  ) {
    super(() => {
      this.pause();
      this.#subscribed.forEach(({ place }) => place.unsubscribe());
    });
    this.#listen();
  }

  subscribe(uri: string, { apps, owner }: Visitor): void {
    const found = findResource(apps, uri);
    if (!found) throw new ResourceNotFoundError(uri);
    if (!found.resource.subscribable)
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `Resource not subscribable: ${uri}`);
    if (this.closed || this.#subscribed.has(uri)) return;
    this.#subscribed.set(uri, { apps, place: this.service.subscriptions.take(owner) });
    this.#watches?.start(uri, apps);
  }

  forget(uri: string): void {
    this.#watches?.stop(uri);
    this.#subscribed.get(uri)?.place.unsubscribe();
    this.#subscribed.delete(uri);
  }

  /** Lets go of the app's sources while the client cannot hear. */
  pause(): void {
    this.#watches?.unsubscribe();
    this.#watches = undefined;
  }

  /** Whatever was watched may have changed during the pause. */
  resume(): void {
    if (this.#watches || this.closed) return;
    this.#listen();
    for (const uri of this.#subscribed.keys()) this.#send({ kind: 'resource_updated', uri });
  }

  #listen(): void {
    const { warn, servesPrompts } = this.service.settings;
    const onUpdate = (uri: string): void => this.#send({ kind: 'resource_updated', uri });
    const watches = (this.#watches = new Watches(this.apps, onUpdate, warn));
    const interest = {
      toolsListChanged: true,
      resourcesListChanged: true,
      promptsListChanged: servesPrompts,
    };
    watches.add(listChanges$(this.apps, interest).subscribe((event) => this.#send(event)));
    this.#subscribed.forEach(({ apps }, uri) => watches.start(uri, apps));
  }

  #send(event: ServerEvent): void {
    this.server.notification(toNotification(event)).catch(noop);
  }
}
