/** Names each option that `label` does not have. It is a warning, since the rest still works. */
export function reportUnknownOptions<T extends object>(
  label: string,
  options: T,
  known: readonly (keyof T & string)[],
  onError: (error: unknown) => void,
): void {
  for (const name of Object.keys(options)) {
    if ((known as readonly string[]).includes(name)) continue;
    const hint = `The options are ${known.join(', ')}.`;
    onError(new TypeError(`${label}: ignored the unknown option ${JSON.stringify(name)}. ${hint}`));
  }
}
