import { filter, take, type Observable } from 'rxjs';
import { ErrorCode, TesseronError } from '../protocol/errors.js';
import { deadline } from '../util/operators/deadline.js';
import type { Page } from './page.js';

export const PAGE_WAIT_MS = 5000;

const pageIsGone = (ms: number): TesseronError =>
  new TesseronError(
    ErrorCode.TransportClosed,
    `The page is closed, or took over ${ms} ms to reload`,
  );

/** The page, once it is there. It fails if that takes too long. */
export const awaitPage$ = (page$: Observable<Page | undefined>): Observable<Page> =>
  page$.pipe(filter(Boolean), take(1), deadline(PAGE_WAIT_MS, pageIsGone));
