import { noop, Subscription } from 'rxjs';
import { DEFAULT_LIMITS } from '../../protocol/limits.js';
import { PENDING_AGENT } from '../../protocol/shapes.js';
import { Countdown } from '../../util/operators/deadline.js';
import { OnceSubject } from '../../util/operators/once-subject.js';
import { Dialogs } from '../questions/dialogs.js';
import type { ActionContext as Context } from './action-context.js';
import { CallReport } from '../call/call-report.js';
import { createContext } from './context.js';

/** A handler's second argument. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- It shares its name with a value.
export interface ActionContext extends Context {}

export const ActionContext = {
  /**
   * A context with no connection, for unit tests. Reports go nowhere, every question fails with
   * -32010, and it is not cancelled. Spread it to replace a member.
   *
   * ```ts
   * refund.handler({}, { ...ActionContext.detached('refund'), confirm$: () => of(true) });
   * ```
   */
  detached(actionName: string): ActionContext {
    const closed$ = new OnceSubject<void>();
    closed$.next();
    const capabilities = {
      streaming: false,
      subscriptions: false,
      sampling: false,
      elicitation: false,
    };
    const context = createContext({
      settings: {
        info: { id: 'detached', name: 'Detached', origin: 'unknown' },
        principal: undefined,
        dialogs: new Dialogs(),
        onError: noop,
        nesting: DEFAULT_LIMITS.nesting,
        maskErrors: false,
      },
      caller: { agent: PENDING_AGENT, capabilities, closed$ },
      input: {},
      route: undefined,
      report: new CallReport(actionName, 'detached', noop),
      deadline: new Countdown(Infinity),
      isOfferedTo: () => true,
      cancellation$: new OnceSubject(),
      work: Subscription.EMPTY,
      hasEmitted: false,
    });
    return { ...context };
  },
};
