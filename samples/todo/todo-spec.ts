import { expect } from 'chai';
import { TestScheduler } from 'rxjs/testing';
import { ErrorCode } from 'tesseron-rx';
import {
  accept,
  assertFrames,
  cancel,
  decline,
  elicitation,
  error,
  invoke,
  marbleSession,
  progress,
  result,
  testAgent,
} from 'tesseron-rx/testing';
import { createTodoApp } from './app.js';
import { TodoStore } from './store.js';

describe('the todo app', () => {
  let store, app, scheduler;

  beforeEach(() => {
    store = new TodoStore(2);
    app = createTodoApp(store);
    scheduler = new TestScheduler(assertFrames);
  });

  it('reports progress for each imported item', () => {
    scheduler.run(({ hot, expectObservable }) => {
      const agent$ = hot('i', { i: invoke('importTodos', { items: ['Milk', 'Eggs'] }) });
      expectObservable(marbleSession(app, agent$)).toBe('--a-(br)', {
        a: progress({ percent: 50, message: '1/2 imported' }),
        b: progress({ percent: 100, message: '2/2 imported' }),
        r: result({ added: 2 }),
      });
    });
  });

  it('stops writing when an import is cancelled', () => {
    scheduler.run(({ hot, expectObservable }) => {
      const agent$ = hot('i--c', {
        i: invoke('importTodos', { items: ['Milk', 'Eggs'] }),
        c: cancel(),
      });
      expectObservable(marbleSession(app, agent$)).toBe('--ae', {
        a: progress({ percent: 50, message: '1/2 imported' }),
        e: error(ErrorCode.Cancelled),
      });
    });
    expect(store.todos.map(({ text }) => text)).to.deep.equal(['Milk']);
  });

  it('clears finished todos only if the user agrees', () => {
    store.toggle(store.add('Milk').id);
    scheduler.run(({ hot, expectObservable }) => {
      const agent$ = hot('i-n-i-y', { i: invoke('clearCompleted'), n: decline(), y: accept() });
      expectObservable(marbleSession(app, agent$)).toBe('q-a-q-b', {
        q: elicitation('Delete 1 finished todo?'),
        a: result({ removed: 0 }),
        b: result({ removed: 1 }),
      });
    });
  });

  it('renames a todo to what the user types', async () => {
    const { id } = store.add('Milk');
    const agent = testAgent(app, {
      onElicit: () => ({ action: 'accept', value: { text: ' Oat milk ' } }),
    });
    expect(await agent.call('renameTodo', { id })).to.deep.equal({
      renamed: true,
      todo: { id, text: 'Oat milk', done: false },
    });
  });

  it("suggests with the agent's model, or from a template if it has none", async () => {
    const withModel = testAgent(app, { onSample: () => '{ "items": ["Pack"] }' });
    expect(await withModel.call('suggestTodos', { goal: 'travel' })).to.deep.equal({
      items: ['Pack'],
      source: 'model',
    });
    expect(await testAgent(app).call('suggestTodos', { goal: 'travel' })).to.include({
      source: 'template',
    });
  });

  it('adds, toggles, lists and deletes, and shows each change in its resource', async () => {
    const agent = testAgent(app);
    const sizes = [];
    agent.watch('todos').subscribe((todos: any) => sizes.push(todos.length));
    await agent.call('addTodo', { text: 'Milk' });
    await agent.call('toggleTodo', { id: 1 });
    expect(await agent.call('listTodos', { filter: 'open' })).to.deep.equal({ todos: [] });
    await agent.call('deleteTodo', { id: 1 });
    expect(sizes).to.deep.equal([0, 1, 1, 0]);
  });
});
