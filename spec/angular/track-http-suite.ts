import { once } from 'node:events';
import { createServer } from 'node:http';
import { HttpClient, HttpEventType, provideHttpClient, withFetch } from '@angular/common/http';
import { inject } from '@angular/core';
import { expect } from 'chai';
import { firstValueFrom, identity, of, throwError } from 'rxjs';
import { action, ErrorCode } from 'tesseron-rx';
import { expose, trackHttp } from 'tesseron-rx/angular';
import { testAgent } from 'tesseron-rx/testing';
import { appWith, failureOf } from '../support/apps.js';
import { afterTest } from '../support/cleanup.js';
import { startApplication } from './application.js';

/** Calls an action that makes a real request. Gives the call, and the response for the test to write. */
async function startRequest(options = {}, consume = identity) {
  const server = createServer().listen(0, '127.0.0.1');
  afterTest(() => server.close().closeAllConnections());
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}/`;
  const { agent, inContext, errors } = await startApplication({
    providers: [provideHttpClient(withFetch())],
  });
  const handler = (_, ctx) =>
    consume(
      inject(HttpClient)
        .get(url, { observe: 'events', reportProgress: true, ...options })
        .pipe(trackHttp(ctx)),
    );
  inContext(() => expose(action({ name: 'run', handler })));
  const call = agent.call('run');
  const [, response] = await once(server, 'request');
  return { call, response, errors };
}

const callWith = (events$) =>
  testAgent(appWith((_, ctx) => events$.pipe(trackHttp(ctx)))).call('run');

describe('trackHttp', () => {
  for (const [total, headers, first] of [
    ['known', { 'content-length': 8 }, { percent: 50, message: 'Downloaded 4 of 8 bytes' }],
    ['unknown', {}, { message: 'Downloaded 4 bytes' }],
  ])
    it(`reports a download whose total is ${total}, and gives the body`, async () => {
      const { call, response } = await startRequest();
      response.writeHead(200, headers).write('{"a"');
      expect(await firstValueFrom(call.progress$)).to.deep.equal(first);
      response.end(':12}');
      expect([await call, call.progress.length]).to.deep.equal([{ a: 12 }, 2]);
    });

  it('reports an upload, and not the events that say nothing of progress', async () => {
    const call = callWith(
      of(
        { type: HttpEventType.Sent },
        { type: HttpEventType.UploadProgress, loaded: 1, total: 4 },
        { type: HttpEventType.UploadProgress, loaded: 2, total: 0 },
        { type: HttpEventType.ResponseHeader },
        { type: HttpEventType.User },
        { type: HttpEventType.Response, body: 'saved' },
      ),
    );
    expect([await call, call.progress]).to.deep.equal([
      'saved',
      [{ percent: 25, message: 'Uploaded 1 of 4 bytes' }, { message: 'Uploaded 2 bytes' }],
    ]);
  });

  for (const [how, consume] of [
    ['returns', identity],
    ['awaits', firstValueFrom],
  ])
    it(`aborts the request at a cancel, when the handler ${how} the body`, async () => {
      const { call, response, errors } = await startRequest({}, consume);
      call.cancel();
      await once(response, 'close');
      expect([(await failureOf(call)).code, errors]).to.deep.equal([ErrorCode.Cancelled, []]);
    });

  for (const [body, said, responseType] of [
    ['{"message":"Too big"}', ': Too big'],
    ['{"message":["No name","No age"],"error":"Bad Request"}', ': No name; No age'],
    ['{"title":"Invalid","detail":"Too big"}', ': Too big'],
    ['{"error":{"message":"Too big"}}', ': Too big'],
    ['{"size":["too big"]}', ': {"size":["too big"]}'],
    ['Too big\r\n', ': Too big'],
    ['x'.repeat(9000), `: ${'x'.repeat(500)}`],
    ['', ''],
    ...['text', 'blob', 'arraybuffer'].map((type) => ['{"message":"Too big"}', ': Too big', type]),
  ])
    it(`tells the status and the message of ${body.trim().slice(0, 40)} as ${responseType ?? 'json'}`, async () => {
      const { call, response } = await startRequest({ responseType });
      response.writeHead(422).end(body);
      expect(await failureOf(call)).to.deep.include({
        code: ErrorCode.HandlerError,
        message: `HTTP 422${said}`,
        data: { status: 422 },
      });
    });

  it('says when the server could not be reached', async () => {
    const { call, response } = await startRequest();
    response.destroy();
    expect((await failureOf(call)).message).to.equal('HTTP 0: The server could not be reached');
  });

  it("says that the server may have acted, after HttpClient's own timeout", async () => {
    const { call } = await startRequest({ timeout: 200 });
    expect((await failureOf(call)).message).to.equal(
      'HTTP 0: The request timed out. The server may have acted on it.',
    );
  });

  for (const errors of [{ sku: ['is sold out'] }, [{ field: 'sku', message: 'is sold out' }]])
    it(`tells a backend's errors by field, from ${JSON.stringify(errors)}`, async () => {
      const { call, response } = await startRequest();
      response.writeHead(422).end(JSON.stringify({ title: 'Invalid', errors }));
      expect((await failureOf(call)).message).to.equal('HTTP 422: Invalid (sku: is sold out)');
    });

  it('leaves other errors as they are', async () => {
    expect((await failureOf(callWith(throwError(() => new Error('boom'))))).message).to.equal(
      'boom',
    );
  });

  it('names the option that is missing when it gets only a body', async () => {
    const { call, response } = await startRequest({ observe: 'body' });
    response.end('null');
    expect((await failureOf(call)).message).to.include("observe: 'events'");
  });
});
