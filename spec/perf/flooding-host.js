// A host whose resource changes as fast as it is told to. It tells its parent where it listens.
import { interval, lastValueFrom, Subject, takeWhile, tap } from 'rxjs';
import { action, createApp, resource } from 'tesseron-rx';
import { listen } from 'tesseron-rx/node';

const source = new Subject();

function heldBytes() {
  globalThis.gc();
  // Buffers are freed only by the collection after the one that finds them dead.
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

/** Counts down to 0, and gives how much the process grew. */
async function flood({ values, perMs, bytes }) {
  const before = heldBytes();
  const padding = 'x'.repeat(bytes);
  let left = values;
  const burst = () => {
    for (let sent = 0; sent < perMs && left > 0; sent++) source.next({ left: --left, padding });
  };
  await lastValueFrom(
    interval(1).pipe(
      tap(burst),
      takeWhile(() => left > 0, true),
    ),
  );
  return heldBytes() - before;
}

const app = createApp({ id: 'flood', name: 'Flood' });
app.register(
  resource({ name: 'state', source }),
  action({ name: 'flood', handler: flood }),
  action({ name: 'ping', handler: () => 'pong' }),
);
listen(app, { claim: 'gateway', manifestDir: false }).subscribe(
  ({ status, endpoint }) => status === 'waiting' && process.send(endpoint),
);
process.on('disconnect', () => process.exit());
