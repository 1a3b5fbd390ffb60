import { BehaviorSubject, map } from 'rxjs';

/** Named prompt templates, with `{{placeholders}}`. */
export class PromptLibrary {
  readonly #templates$ = new BehaviorSubject<ReadonlyMap<string, string>>(
    new Map([['summarize', 'Summarize in one sentence: {{text}}']]),
  );

  readonly prompts$ = this.#templates$.pipe(
    map((templates) => [...templates].map(([name, template]) => ({ name, template }))),
  );

  get(name: string): string {
    const template = this.#templates$.value.get(name);
    if (template === undefined) throw new Error(`There is no prompt "${name}"`);
    return template;
  }

  save(name: string, template: string): void {
    this.#templates$.next(new Map(this.#templates$.value).set(name, template));
  }

  delete(name: string): void {
    this.#templates$.next(new Map([...this.#templates$.value].filter(([other]) => other !== name)));
  }

  render(name: string, variables: Record<string, string>): string {
    const values = new Map(Object.entries(variables));
    return this.get(name).replace(/{{\s*(\w+)\s*}}/g, (_, variable: string) => {
      const value = values.get(variable);
      if (value === undefined)
        throw new Error(`The prompt "${name}" needs the variable "${variable}"`);
      return value;
    });
  }
}
