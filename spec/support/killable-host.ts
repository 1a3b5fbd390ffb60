// A host in a process of its own, to be killed. It prints its first state.
import { action, createApp } from 'tesseron-rx';
import { listen } from 'tesseron-rx/node';

const app = createApp({ id: 'far', name: 'Far' });
app.register(action({ name: 'run', handler: () => 'done' }));
listen(app, JSON.parse(process.argv[2])).subscribe((state) => console.log(JSON.stringify(state)));
