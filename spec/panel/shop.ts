import {
  BehaviorSubject,
  concatMap,
  count,
  filter,
  map,
  NEVER,
  range,
  switchMap,
  timer,
} from 'rxjs';
import { action, resource } from 'tesseron-rx';
import * as z from 'zod';

const cart$ = new BehaviorSubject([{ sku: 'mug', quantity: 2 }]);

/** What the page of the panel's specs offers. */
export const offers = () => [
  action({
    name: 'addProduct',
    description: 'Adds a product to the catalogue.',
    input: z.object({
      name: z.string().describe('As customers see it'),
      price: z.number().positive(),
      size: z.enum(['small', 'large']).optional(),
      colours: z.array(z.enum(['red', 'green', 'blue'])).optional(),
      listed: z.boolean().default(true),
      supplier: z.object({ id: z.int() }).optional(),
    }),
    handler: (product) => product,
  }),
  action({
    name: 'search',
    description: 'Finds products. A newer search replaces an older one.',
    input: z.object({ query: z.string() }),
    annotations: { readOnly: true },
    concurrency: 'switch',
    handler: ({ query }) => timer(120).pipe(map(() => [{ sku: 'mug', matches: query }])),
  }),
  action({
    name: 'importOrders',
    description: 'Imports orders from the warehouse, after asking.',
    input: z.object({ batches: z.int().default(4) }),
    handler: ({ batches }, { confirm$, trackProgress }) =>
      confirm$(`Import ${batches} batches?`).pipe(
        filter(Boolean),
        switchMap(() => range(1, batches)),
        concatMap((batch) => timer(30).pipe(map(() => batch))),
        trackProgress((batch) => ({ percent: (100 * batch) / batches, message: `Batch ${batch}` })),
        count(),
      ),
  }),
  action({
    name: 'refund',
    description: 'Refunds an order, by an amount that the user gives.',
    annotations: { destructive: true },
    handler: (_, { elicitAs$ }) =>
      elicitAs$(
        z.object({ amount: z.number().max(50), reason: z.enum(['damaged', 'late']) }),
        'How much should be refunded?',
      ),
  }),
  action({
    name: 'suggestTags',
    description: 'Asks the model for tags.',
    handler: (_, { sampleAs$ }) => sampleAs$(z.array(z.string()), 'Give tags for a mug.'),
  }),
  action({
    name: 'checkOut',
    description: 'Pays for the cart.',
    handler: function chargeCard(_, { log }) {
      log('Charging the card', { meta: { cents: 2400 } });
      throw new Error('The card was declined');
    },
  }),
  action({
    name: 'syncStock',
    description: 'Follows the warehouse until it is cancelled.',
    handler: (_, { progress }) => {
      for (const percent of [20, 45]) progress({ percent });
      return NEVER;
    },
  }),
  resource({ name: 'cart', description: 'What is in the cart.', source: cart$ }),
  resource({
    name: 'order',
    description: 'One order.',
    uri: 'orders://{id}',
    readFor: ({ params }) => ({ id: params.id }),
  }),
];
