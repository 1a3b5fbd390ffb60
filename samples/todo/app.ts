import { createApp, type App } from 'tesseron-rx';
import { todoOffers } from './offers.js';
import { TodoStore } from './store.js';

export function createTodoApp(store = new TodoStore()): App {
  const app = createApp({ id: 'todo', name: 'Todo', description: 'A todo list' });
  app.register(...todoOffers(store));
  return app;
}
