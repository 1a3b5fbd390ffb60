/** The name that a person means: an exact match, or else the only match in another letter case. */
export function meantName(typed: string, known: Iterable<string>, kind: string): string {
  const names = [...known];
  const alike = names.filter((name) => name.trim().toLowerCase() === typed.trim().toLowerCase());
  const meant = names.includes(typed) ? typed : alike.length === 1 ? alike[0] : undefined;
  if (meant !== undefined) return meant;
  if (alike.length > 1)
    throw new Error(
      `"${typed}" could be ${alike.join(' or ')}: give the ${kind} in its own letter case`,
    );
  throw new Error(`There is no ${kind} "${typed}". The app offers: ${names.join(', ') || 'none'}`);
}
