import { createElement as h, StrictMode, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { firstValueFrom, NEVER } from 'rxjs';
import { createApp, localClient } from 'tesseron-rx';
import { mcpClient } from 'tesseron-rx/client';
import { useAction, useConnection, useResource } from 'tesseron-rx/react';
import * as z from 'zod';

const app = createApp({ id: 'counter', name: 'Counter' });
const client = localClient(app);

function Counter({ leave }) {
  const [count, setCount] = useState(0);
  const add = ({ by }) => (setCount(count + by), count + by);
  useAction(app, { name: 'add', input: z.object({ by: z.number() }), handler: add });
  useAction(app, {
    name: 'addLater',
    input: z.object({ by: z.number() }),
    handler: async (input) => add(await input),
  });
  useAction(app, { name: 'double', handler: () => (setCount(count * 2), count * 2) });
  useAction(app, {
    name: 'wait',
    handler: (_, ctx) => (
      ctx.cancellation$.subscribe((reason) => (globalThis.reason = reason)),
      NEVER
    ),
  });
  useAction(app, { name: 'leave', handler: () => (leave(), 'left') });
  useResource(app, { name: 'count', value: { count } });
  return h('output', null, count);
}

function Page() {
  const [isShown, setShown] = useState(true);
  const { status, claimCode } = useConnection(app);
  return h(
    'div',
    null,
    h('p', null, claimCode ?? status),
    isShown && h(Counter, { leave: () => setShown(false) }),
  );
}

createRoot(globalThis.document.body.appendChild(globalThis.document.createElement('div'))).render(
  h(StrictMode, null, h(Page)),
);
Object.assign(globalThis, {
  client,
  mcpClient,
  first: firstValueFrom,
  call: (name, input) => firstValueFrom(client.call$(name, input)),
});
