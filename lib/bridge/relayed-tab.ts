import type { BehaviorSubject, Observable } from 'rxjs';
import type { Hello } from '../tesseron/methods.js';
import type { Page, PageCall } from './page.js';

/** What a relay needs of a tab. */
export interface RelayedTab {
  /** Its own page, or undefined while that is away. */
  readonly page$: BehaviorSubject<Page | undefined>;
  /** Its own page, or one that stands in for it. Undefined while there is neither. */
  readonly servingPage$: Observable<Page | undefined>;
  /** What the serving page offers, or offered last. */
  readonly hello$: BehaviorSubject<Hello>;
  /** What its own page says outside any invocation. */
  readonly strayCalls$: Observable<[Page, PageCall]>;
  readonly openRequests$: BehaviorSubject<number>;
}
