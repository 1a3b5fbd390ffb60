import fc from 'fast-check';

/** Properties with one seed draw the same scripts, so each script is played once for all of them. */
export function playedOnce(play) {
  const outcomes = new Map();
  return (...drawn) => {
    const key = fc.stringify(drawn);
    if (!outcomes.has(key)) outcomes.set(key, play(...drawn));
    return outcomes.get(key);
  };
}
