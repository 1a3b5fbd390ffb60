import type { Tab } from './tab.js';

/** Whether one gateway holds both, and so sends all of the app's calls to just one of them. */
export const areRivals = (left: Tab, right: Tab): boolean =>
  left.appId === right.appId &&
  left.claim !== undefined &&
  left.claim.gatewayId === right.claim?.gatewayId;

/**
 * Of an app's tabs, a gateway calls the one that it claimed last, and the others are on standby.
 * The gateway cannot see that a tab is `missing` its page, so the next in rank stands in for it.
 */
export function elect(tabs: readonly Tab[], missing: ReadonlySet<Tab>): void {
  const candidates = tabs
    .filter((tab) => tab.claim && !missing.has(tab))
    .sort((left, right) => right.claim!.rank - left.claim!.rank);
  for (const tab of tabs) {
    const leader = candidates.find((candidate) => areRivals(tab, candidate));
    const isOutranked = leader !== undefined && leader.claim!.rank > tab.claim!.rank;
    tab.isOnStandby$.next(isOutranked);
    tab.standIn$.next(missing.has(tab) ? leader?.page$.value : undefined);
  }
}
