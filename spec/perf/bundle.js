import { bundle, gzippedKb } from '../package/bundle.js';
import { note, report } from './rounds.js';

export async function bundleSize() {
  for (const [what, page, atMost] of [
    ['actions and connect', 'actions-page.js', 33],
    ['with resources too', 'typical-page.js', 33],
    ['every export of both entries', 'page.js'],
  ]) {
    const [ours, peers] = await bundle(page);
    report(what, [gzippedKb(ours)], ' KB', { atMost });
    note(`  beside ${gzippedKb(peers).toFixed(1)} KB of rxjs and zod`);
  }
}
