const twoDigits = (count: number): string => String(count).padStart(2, '0');

/** As short as a label must be: `150ms`, `4.25s`, `3m05s`, `2h10m`. */
export function shortDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (ms < 999.5) return `${ms < 10 ? Number(ms.toFixed(1)) : Math.round(ms)}ms`;
  if (seconds < 60) return `${Number((ms / 1000).toPrecision(3))}s`;
  if (minutes < 60) return `${minutes}m${twoDigits(seconds % 60)}s`;
  if (minutes < 6000) return `${Math.floor(minutes / 60)}h${twoDigits(minutes % 60)}m`;
  return `${Number((minutes / 1440).toPrecision(3))}d`;
}
