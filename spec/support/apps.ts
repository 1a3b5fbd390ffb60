import { expect } from 'chai';
import { filter, firstValueFrom, ReplaySubject, Subject } from 'rxjs';
import { TestScheduler } from 'rxjs/testing';
import { action, createApp, session } from 'tesseron-rx';
import { assertFrames, marbleMcp, marbleSession, welcome } from 'tesseron-rx/testing';

export const marbles = (test) => new TestScheduler(assertFrames).run(test);

/** An app whose `errors` holds what `onError` heard. */
export function appOf(...offers) {
  const errors = [];
  const errors$ = new ReplaySubject();
  const onError = (error) => {
    errors.push(error);
    errors$.next(error);
  };
  const app = createApp({ id: 'test', name: 'Test', onError });
  app.register(...offers);
  return Object.assign(app, { errors, errors$ });
}

/** An app with the one action `run`. */
export const appWith = (handler, settings = {}) =>
  appOf(action({ name: 'run', handler, ...settings }));

/** Plays the agent's marbles against an app, and expects its marbles. Both draw on `frames`. */
export function expectFrames(app, agent, host, frames, options = {}) {
  marbles(({ hot, expectObservable }) =>
    expectObservable(marbleSession(app, hot(agent, frames), options)).toBe(host, frames),
  );
}

export const request = (id, method, params?) => ({ jsonrpc: '2.0', id, method, params });
export const notification = (method, params?) => ({ jsonrpc: '2.0', method, params });
export const welcomeTo = (hello, fields = {}) => ({
  jsonrpc: '2.0',
  id: hello.id,
  ...welcome(fields).body,
});

/** A welcomed `session`, driven frame by frame. */
export function openSession(app, options = {}) {
  const inbound$ = new Subject();
  const sent = [];
  const subscription = inbound$.pipe(session(app, options)).subscribe((frame) => sent.push(frame));
  inbound$.next(welcomeTo(sent.shift()));
  return {
    sent,
    subscription,
    send: (...frames) => frames.forEach((frame) => inbound$.next(frame)),
    close: () => inbound$.complete(),
  };
}

export const failureOf = (promise) =>
  promise.then(
    (value) => expect.fail(`Expected a failure, got ${JSON.stringify(value)}`),
    (error) => error,
  );

export const until = (source$, test = (_) => true) => firstValueFrom(source$.pipe(filter(test)));

export const nested = (levels) => JSON.parse('['.repeat(levels) + ']'.repeat(levels));

export const validator = (validate) => ({
  '~standard': {
    version: 1,
    vendor: 'test',
    validate,
    jsonSchema: { input: () => ({ type: 'object' }), output: () => ({}) },
  },
});

export const boom = () => {
  throw new Error('boom');
};

/** `expectFrames` for the app's own MCP server. */
export function expectMcp(app, client, server, frames, options = {}) {
  marbles(({ hot, expectObservable }) =>
    expectObservable(marbleMcp(app, hot(client, frames), options)).toBe(server, frames),
  );
}
