// Each todo has a key of its own, so two tabs that write at once never overwrite each other's.
export const PRIORITIES = ['low', 'normal', 'high'] as const;

export interface Draft {
  readonly text: string;
  readonly priority?: (typeof PRIORITIES)[number];
  /** As in 2031-12-24. */
  readonly due?: string;
}

export interface Todo extends Draft {
  /** Made from the text, so that tabs need no counter to agree on it. */
  readonly id: string;
  readonly done: boolean;
}

interface Stored {
  readonly todo: Todo;
  readonly position: number;
}

const PREFIX = 'todo:';

export const idOf = (text: string): string => text.trim().toLowerCase();

export const isListed = (todos: readonly Todo[], text: string): boolean =>
  todos.some(({ id, done }) => !done && id === idOf(text));

function stored(): Stored[] {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  // Another tab may have removed a todo since its key was listed.
  const all = keys
    .sort()
    .flatMap((key) => (JSON.parse(localStorage.getItem(key) ?? 'null') as Stored | null) ?? []);
  return all.sort((left, right) => left.position - right.position);
}

export const loadTodos = (): Todo[] => stored().map(({ todo }) => todo);

/** A new todo goes to the end. It throws if the browser has no room. */
export function saveTodo(todo: Todo): void {
  const all = stored();
  const position =
    all.find((other) => other.todo.id === todo.id)?.position ?? (all.at(-1)?.position ?? 0) + 1;
  localStorage.setItem(PREFIX + todo.id, JSON.stringify({ todo, position }));
}

export const deleteTodo = (id: string): void => localStorage.removeItem(PREFIX + id);
