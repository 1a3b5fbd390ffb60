import { bundle, gzippedKb } from '../package/bundle.js';
import { note, report } from './rounds.js';

export async function bundleSize() {
  for (const [what, page] of [
    ['an app and connect', 'typical-page.js'],
    ['every export of both entries', 'page.js'],
  ]) {
    const [ours, peers] = await bundle(page);
    report(what, [gzippedKb(ours)], ' KB', { atMost: 24 });
    note(`  beside ${gzippedKb(peers).toFixed(1)} KB of rxjs and zod`);
  }
}
