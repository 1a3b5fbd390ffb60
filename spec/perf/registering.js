// What it costs to register many resources, one call each, while an agent is connected.
import { firstValueFrom, share } from 'rxjs';
import { createApp, resource } from 'tesseron-rx';
import { listen } from 'tesseron-rx/node';
import { dial } from './driver.js';
import { growthWithResources, timed } from './rounds.js';

/** From the first `register`, until the agent has the whole list. */
async function timeToRegister(count) {
  const app = createApp({ id: 'bench', name: 'Bench' });
  const state$ = listen(app, { claim: 'gateway', manifestDir: false }).pipe(share());
  const hosting = state$.subscribe();
  const { endpoint } = await firstValueFrom(state$);
  const claimed = firstValueFrom(state$);
  const line = await dial({ contender: 'tesseron-rx', endpoint });
  await claimed;
  const listed = new Promise((resolve) => {
    line.onFrame = ({ params }) => params.resources.length === count && resolve();
  });
  const ms = await timed(() => {
    for (let n = 0; n < count; n++) app.register(resource({ name: `item${n}`, read: () => n }));
    return listed;
  });
  await line.close();
  hosting.unsubscribe();
  return ms;
}

export const registering = () => growthWithResources(timeToRegister);
