import { BehaviorSubject, map, timer, type Observable } from 'rxjs';

export interface Todo {
  readonly id: number;
  readonly text: string;
  readonly done: boolean;
}

/** The app's state. It knows nothing of agents. */
export class TodoStore {
  readonly #todos$ = new BehaviorSubject<readonly Todo[]>([]);
  #lastId = 0;

  readonly todos$ = this.#todos$.asObservable();

  /** `saveMs` stands in for a backend: it is how long a new todo takes to save. */
  constructor(private readonly saveMs = 150) {}

  get todos(): readonly Todo[] {
    return this.#todos$.value;
  }

  get(id: number): Todo {
    const todo = this.todos.find((candidate) => candidate.id === id);
    if (!todo) throw new Error(`There is no todo ${id}`);
    return todo;
  }

  /** Unsubscribing before the save is done writes nothing. */
  create$(text: string): Observable<Todo> {
    return timer(this.saveMs).pipe(map(() => this.add(text)));
  }

  add(text: string): Todo {
    const todo = { id: ++this.#lastId, text, done: false };
    this.#todos$.next([...this.todos, todo]);
    return todo;
  }

  update(id: number, changes: Partial<Omit<Todo, 'id'>>): Todo {
    const updated = { ...this.get(id), ...changes };
    this.#todos$.next(this.todos.map((todo) => (todo.id === id ? updated : todo)));
    return updated;
  }

  toggle(id: number): Todo {
    return this.update(id, { done: !this.get(id).done });
  }

  /** Returns how many of them there were. */
  remove(...ids: number[]): number {
    const before = this.todos.length;
    this.#todos$.next(this.todos.filter(({ id }) => !ids.includes(id)));
    return before - this.todos.length;
  }
}
