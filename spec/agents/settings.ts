import { readFileSync } from 'node:fs';

export const DOCUMENTED_URL = 'http://127.0.0.1:3000/mcp';

/** The two blocks that the manual gives under a program's heading. */
export function settingsOf({ heading }) {
  const section = readFileSync('docs/agents.md', 'utf8')
    .split(/^## /m)
    .find((text) => text.startsWith(heading));
  const [, sameAs] = /use the settings of \[(.+?)\]/.exec(section) ?? [];
  if (sameAs) return settingsOf({ heading: sameAs });
  const [gateway, http] = [...section.matchAll(/^```\w+\r?\n(.*?)^```/gms)].map(([, code]) => code);
  return { gateway, http };
}
