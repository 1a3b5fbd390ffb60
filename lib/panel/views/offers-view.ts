import { merge, type Observable } from 'rxjs';
import type { Listing } from '../../core/app/listing.js';
import { memoize } from '../../util/memoize.js';
import { h, type Child, type View } from '../dom.js';
import { splitView } from './split-view.js';

interface Offer {
  readonly name: string;
  readonly description: string;
}

export interface OffersParts<T> {
  readonly label: string;
  readonly listings: readonly Listing<T>[];
  /** A falsy tag is left out. */
  readonly tagsOf: (offer: T) => (string | false | undefined)[];
  readonly bodyOf: (offer: T) => Child[];
  /** Keeps that body up to date while it is shown. */
  readonly follow$?: (offer: T) => Observable<unknown>;
}

/** What the app offers of one kind, as it comes and goes. */
export function offersView<T extends Offer>(parts: OffersParts<T>): View {
  const { label, listings, tagsOf, bodyOf, follow$ } = parts;
  return splitView<T>({
    label,
    follow$,
    emptyText: `The app offers no ${label.toLowerCase()} now.`,
    changed$: merge(...listings.map(({ changed$ }) => changed$)),
    items: () => listings.flatMap(({ current }) => [...current.values()]),
    successorOf: ({ name }) => listings.map((listing) => listing.get(name)).find(Boolean),
    rowOf: memoize(({ name, description }) =>
      h(
        'div',
        { class: 'offer' },
        h('div', { class: 'clipped' }, h('code', {}, name)),
        h('div', { class: 'clipped muted' }, description),
      ),
    ),
    detailOf: memoize((offer) => {
      const tags = tagsOf(offer).map((tag) => tag && h('span', { class: 'tag' }, tag));
      const heading = h('div', { class: 'line' }, h('h3', {}, offer.name), ...tags);
      return h('div', { class: 'stack' }, heading, h('p', {}, offer.description), ...bodyOf(offer));
    }),
  });
}
