import { fromEvent, NEVER, noop } from 'rxjs';
import { action, createApp } from 'tesseron-rx';
import { serveHttp } from 'tesseron-rx/mcp';
import { redisBackplane } from 'tesseron-rx/redis';

const app = createApp({ id: 'test', name: 'Test', onError: noop });
app.register(action({ name: 'run', task: true, handler: () => (console.log('Running'), NEVER) }));
serveHttp(app, {
  port: 0,
  backplane: redisBackplane(process.argv[2]),
  stop$: fromEvent(process, 'SIGTERM'),
  drainMs: 0,
}).subscribe(({ url }) => console.log(url));
