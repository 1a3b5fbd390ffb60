import {
  BehaviorSubject,
  catchError,
  concat,
  concatWith,
  defer,
  EMPTY,
  endWith,
  finalize,
  ignoreElements,
  map,
  merge,
  mergeMap,
  NEVER,
  noop,
  Observable,
  of,
  onErrorResumeNextWith,
  repeat,
  startWith,
  switchMap,
  takeUntil,
  takeWhile,
  tap,
  throwError,
  timer,
  type Subscription,
} from 'rxjs';
import { TASK, type LocalDescriptor } from '../../core/app/action.js';
import type { AppHandle } from '../../core/app/app-handle.js';
import { NO_SUCH_TASK, TASK_TIMEOUT_MS } from '../../core/context/task.js';
import { ErrorCode, hasCode, TesseronError } from '../../protocol/errors.js';
import { withoutUndefined } from '../../protocol/json-values.js';
import { invalidInput } from '../../schema/issues.js';
import { AWAIT_TASK, EXACT, TASK_NOTICE, type Tool } from '../../tools/mcp-shapes.js';
import { textPart } from '../../tools/results/content.js';
import { describeError } from '../../tools/results/describe-error.js';
import type { Notes } from '../../tools/results/notes.js';
import { after } from '../../util/operators/deadline.js';
import { divert } from '../../util/operators/divert.js';
import { whyNotPortable } from '../backplane/portable-principal.js';
import { ReplicaGone } from '../backplane/replicas.js';
import { TASKS_EXTENSION } from '../client-facts.js';
import { errorOf, invalidParams, missingCapability, serverFault } from '../errors.js';
import type { HeldEvent, OpenQuestions } from '../held/held-call.js';
import { lifeOf, type Outcome, type TaskOrder, type TaskRecord } from '../held/task-records.js';
import { recordParam, textParam, type McpParams } from '../messages.js';
import type { McpMethod, Requester } from '../requester.js';
import type { Server } from '../server.js';
import { afterResult, resultStep, type InputRequest, type Standing, type Step } from '../steps.js';
import { callSteps$ } from './call.js';
import { canBeAsked } from './questions.js';
import { outcomeStep$, toolResult$ } from './tool-results.js';

const DEFAULT_WAIT_MS = 20_000;
const POLL_INTERVAL_MS = 1000;
/** How soon a request looks again for a task that no replica is running. */
const LOOK_AGAIN_MS = 250;
/** The most that a timeout adds to a record's life, which has to stay a safe integer. */
const YEAR_MS = 365 * 86_400_000;

export const AWAIT_TASK_TOOL: Tool = {
  name: AWAIT_TASK,
  description:
    'Wait for a task that is still running, and get its result. Call it again if it says so.',
  inputSchema: {
    type: 'object',
    properties: {
      taskId: { type: 'string', description: 'As the tool that started the task gave it' },
      cancel: { type: 'boolean', description: 'Cancel the task' },
    },
    required: ['taskId'],
  },
};

interface NewTask {
  readonly app: AppHandle;
  readonly action: LocalDescriptor;
  readonly input: unknown;
  readonly notes: Notes;
}

/** Checks a call and stores it as a task. Gives the task at once, or waits for it as for any call. */
export function startTask$(
  { app, action, input, notes }: NewTask,
  requester: Requester,
): Observable<Step> {
  const { server, owner, client, connection, request } = requester;
  const { name, timeoutMs = TASK_TIMEOUT_MS } = action;
  const { checkpoint, attempts, keepMs, waitMs } = action[TASK]!;
  const fault = whyNotPortable(connection.principal);
  if (fault) throw serverFault(`The task ${name}`, fault, server.settings.warn);
  const order: TaskOrder = {
    id: crypto.randomUUID(),
    name,
    // A validator or a guard may change what it is given.
    input: structuredClone(input),
    principal: connection.principal,
    client,
    notes: notes.texts,
    attempts: checkpoint ? attempts : 1,
    hasCheckpoint: checkpoint !== undefined,
    timeoutMs: Math.min(timeoutMs, YEAR_MS),
    keepMs,
    createdAt: Date.now(),
  };
  const key = server.tasks.records.keyOf(owner, order.id);

  const stored$ = defer(() => server.tasks.store$(owner, order)).pipe(
    switchMap(() => {
      if (client.takesTasks)
        return of(resultStep({ resultType: 'task', ...describeTask({ order }) }));
      if (request.meta[EXACT.taskAtOnce] === true) return of(stillRunning(order, requester));
      if (!requester.isExact) return waitFor$(key, order, waitMs, requester);
      // The wait gives the notice time to arrive before this request has ended.
      const params = { taskId: order.id, progressToken: requester.progressToken };
      return waitFor$(key, order, Math.max(waitMs, LOOK_AGAIN_MS), requester).pipe(
        startWith<Step, Step[]>({ type: 'notice', method: TASK_NOTICE, params }),
      );
    }),
  );
  const cancelTask = (): unknown => server.tasks.cancel$(key).subscribe({ error: noop });
  // Until its id is out, nobody could come back for the task, so the loss of its request cancels it.
  const cancelledIfLeft$ = defer(() => {
    let hasAnswered = false;
    return stored$.pipe(
      tap({
        next: ({ type }) => (hasAnswered ||= type === 'result'),
        unsubscribe: () => hasAnswered || cancelTask(),
      }),
    );
  });
  return callSteps$(requester, app, notes, (caller) => app.admit$!({ name, input }, caller)).pipe(
    afterResult((checked) =>
      'error' in checked ? outcomeStep$(checked, requester, action) : cancelledIfLeft$,
    ),
  );
}

/** The tool `tesseron__await_task`. */
export function awaitTask$(
  { taskId, cancel = false }: Record<string, unknown>,
  requester: Requester,
): Observable<Step> {
  if (typeof taskId !== 'string') throw invalidInput(['taskId'], 'give the id of the task');
  if (typeof cancel !== 'boolean') throw invalidInput(['cancel'], 'expected true or false');
  const { tasks } = requester.server;
  const key = tasks.records.keyOf(requester.owner, taskId.trim().toLowerCase());
  return tasks.records.get$(key, { only: ['order', 'run'] }).pipe(
    switchMap((record) => {
      if (!record) throw new TesseronError(ErrorCode.ActionNotFound, NO_SUCH_TASK);
      const { order, run } = record;
      const waitMs = actionOf(order, requester)?.[TASK]?.waitMs ?? DEFAULT_WAIT_MS;
      return concat(
        cancel ? tasks.cancel$(key).pipe(ignoreElements()) : EMPTY,
        run?.progress ? of<Step>({ type: 'progress', update: run.progress }) : EMPTY,
        // A client that comes back at once must not make a busy loop of a `waitMs` of 0.
        waitFor$(key, order, Math.max(waitMs, LOOK_AGAIN_MS), requester),
      );
    }),
  );
}

function actionOf({ name }: TaskOrder, { apps }: Requester): LocalDescriptor | undefined {
  const [app] = apps.current.values();
  return app?.actions.all.get(name);
}

/** A result may be read many times, and what is cut from it is kept once. */
const taskResult$ = (
  outcome: Outcome,
  order: TaskOrder,
  requester: Requester,
): Observable<object> => toolResult$(outcome, requester, actionOf(order, requester), order.id);

function stillRunning(order: TaskOrder, requester: Requester): Step {
  const structuredContent = { taskId: order.id };
  const text = `${order.name} is still running, as a task. To wait for its result, call ${AWAIT_TASK} with ${JSON.stringify(structuredContent)}. Do not start it again.`;
  const result = { content: [textPart(text)], _meta: { [EXACT.task]: order.id } };
  // A client checks every structure but that of an error against the tool's output schema.
  const hasOutputSchema =
    requester.request.params.name !== AWAIT_TASK && actionOf(order, requester)?.publishOutput;
  return resultStep(
    hasOutputSchema ? { ...result, isError: true } : { ...result, structuredContent },
  );
}

/** What a task does from now on, whichever replicas run it, up to its outcome. */
function taskEvents$(
  key: string,
  { tasks, replicas }: Server,
): Observable<HeldEvent<Outcome> & { replica?: string }> {
  const noQuestions = { type: 'questions', questions: {} } as const;
  return tasks.records.get$(key, { only: ['run', 'ending'] }).pipe(
    switchMap((record): Observable<HeldEvent<Outcome>> => {
      if (!record)
        return of(resultStep({ error: { code: ErrorCode.ActionNotFound, message: NO_SUCH_TASK } }));
      if (record.ending) return of(...record.ending.unheard, resultStep(record.ending.outcome));
      const replica = record.run?.replica;
      if (replica === undefined) return EMPTY;
      return replicas
        .ask$<HeldEvent<Outcome>>(replica, 'attach to task', key)
        .pipe(map((event) => ({ ...event, replica })));
    }),
    // The task is stored, so neither a dead replica nor a backplane that is away is its end.
    onErrorResumeNextWith(of(noQuestions)),
    repeat({ delay: () => merge(replicas.heard$(key), timer(LOOK_AGAIN_MS)) }),
    takeWhile(({ type }) => type !== 'result', true),
  );
}

/** Carries a task's reports, questions and result for `waitMs`, not counting waits for an answer. */
function waitFor$(
  key: string,
  order: TaskOrder,
  waitMs: number,
  requester: Requester,
): Observable<Step> {
  const { server, client } = requester;
  const { draining$, closed$ } = server.shutdown;
  return new Observable<Step>((steps) => {
    const asked = new Map<string, Subscription>();
    const unanswered$ = new BehaviorSubject(0);
    const standing: Standing = {};

    function ask(replica: string, questionKey: string, request: InputRequest): Subscription {
      const pass$ = (answer: unknown): Observable<unknown> =>
        server.replicas.ask$(replica, 'answer task', [
          key,
          { answers: { [questionKey]: answer }, principal: standing.principal },
        ]);
      const onAway = (): unknown =>
        server.replicas.ask$(replica, 'leave task', key).subscribe({ error: noop });
      const question = { request, standing, task: { id: order.id, onAway } };
      unanswered$.next(unanswered$.value + 1);
      return new Observable((asker) => steps.next({ type: 'question', ...question, asker }))
        .pipe(
          // A lost connection leaves the question open. A client's error is an answer that fails it.
          catchError((error: unknown) =>
            hasCode(error, ErrorCode.TransportClosed) ? EMPTY : of(null),
          ),
          mergeMap(pass$),
          finalize(() => unanswered$.next(unanswered$.value - 1)),
        )
        .subscribe({ error: noop });
    }

    function showOnly(questions: OpenQuestions, replica = ''): void {
      for (const [questionKey, asking] of asked) {
        if (questionKey in questions) continue;
        asked.delete(questionKey);
        asking.unsubscribe();
      }
      for (const [questionKey, request] of Object.entries(questions))
        if (!asked.has(questionKey) && canBeAsked(client, request))
          asked.set(questionKey, ask(replica, questionKey, request));
    }

    const timeUp$ = merge(
      closed$,
      unanswered$.pipe(
        switchMap((count) =>
          count > 0
            ? NEVER
            : merge(new Observable<void>((due) => after(waitMs, () => due.next())), draining$),
        ),
      ),
    );
    steps.add(() => showOnly({}));
    const inTime$ = taskEvents$(key, server).pipe(takeUntil(timeUp$));
    return inTime$
      .pipe(
        divert(
          (event) => event.type === 'questions',
          ({ questions, replica }) => showOnly(questions, replica),
        ),
        afterResult((outcome: Outcome) =>
          taskResult$(outcome, order, requester).pipe(map(resultStep)),
        ),
        concatWith(defer(() => of(stillRunning(order, requester)))),
        takeWhile(({ type }) => type !== 'result', true),
      )
      .subscribe(steps);
  });
}

/** A task as MCP's extension has it, without its result. */
function describeTask({ order, run, ending }: TaskRecord): object {
  const updatedAt = ending?.endedAt ?? run?.updatedAt ?? order.createdAt;
  const questions = ending ? {} : (run?.questions ?? {});
  const isAsking = Object.keys(questions).length > 0;
  const { percent, message } = (!ending && run?.progress) || {};
  return withoutUndefined({
    taskId: order.id,
    status: isAsking ? 'input_required' : 'working',
    statusMessage: message ?? (percent === undefined ? undefined : `${percent}%`),
    inputRequests: isAsking ? questions : undefined,
    createdAt: new Date(order.createdAt).toISOString(),
    lastUpdatedAt: new Date(updatedAt).toISOString(),
    ttlMs: updatedAt - order.createdAt + (ending ? order.keepMs : lifeOf(order)),
    pollIntervalMs: POLL_INTERVAL_MS,
  });
}

/** The fields that a task's ending adds. A tool's own error is a result, as it is for any call. */
function describeEnding$(
  { order, ending, isCancelWanted }: TaskRecord,
  requester: Requester,
): Observable<object> {
  if (!ending) return of({});
  const { outcome } = ending;
  const error = 'error' in outcome ? errorOf(outcome.error) : undefined;
  if (isCancelWanted && error?.code === ErrorCode.Cancelled) return of({ status: 'cancelled' });
  if (error?.code === ErrorCode.InternalError || error?.code === ErrorCode.TransportClosed)
    return of({
      status: 'failed',
      statusMessage: error.message,
      error: { code: ErrorCode.InternalError, message: describeError(error) },
    });
  return taskResult$(outcome, order, requester).pipe(
    map((result) => ({ status: 'completed', result: { resultType: 'complete', ...result } })),
  );
}

const ofTask =
  (
    serve$: (
      record: TaskRecord,
      key: string,
      params: McpParams,
      requester: Requester,
    ) => Observable<object>,
  ): McpMethod =>
  (params, requester) => {
    if (!requester.client.takesTasks)
      throw missingCapability(TASKS_EXTENSION, { extensions: { [TASKS_EXTENSION]: {} } });
    const { records } = requester.server.tasks;
    const key = records.keyOf(requester.owner, textParam(params, 'taskId'));
    return records.get$(key, { only: ['order', 'run', 'ending', 'isCancelWanted'] }).pipe(
      switchMap((record) => {
        if (!record) throw invalidParams(NO_SUCH_TASK);
        return serve$(record, key, params, requester);
      }),
      map(resultStep),
    );
  };

const acknowledged = (done$: Observable<unknown>): Observable<object> =>
  done$.pipe(ignoreElements(), endWith({}));

/** MCP's tasks extension. */
export const TASK_METHODS = new Map<string, McpMethod>([
  [
    'tasks/get',
    ofTask((record, _key, _params, requester) =>
      describeEnding$(record, requester).pipe(
        map((ending) => ({ ...describeTask(record), ...ending })),
      ),
    ),
  ],
  [
    'tasks/update',
    ofTask(({ run, ending }, key, params, { server, connection }) => {
      const answers = {
        answers: recordParam(params, 'inputResponses'),
        principal: connection.principal,
      };
      if (ending || !run?.replica) return of({});
      // The questions of a dead run are dead too. The next run asks its own, under new keys.
      return acknowledged(
        server.replicas
          .ask$(run.replica, 'answer task', [key, answers])
          .pipe(
            catchError((error: unknown) =>
              error instanceof ReplicaGone ? EMPTY : throwError(() => error),
            ),
          ),
      );
    }),
  ],
  [
    'tasks/cancel',
    ofTask(({ ending }, key, _, { server }) =>
      acknowledged(ending ? EMPTY : server.tasks.cancel$(key)),
    ),
  ],
]);
