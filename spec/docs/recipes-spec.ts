import 'reflect-metadata';
import { homedir } from 'node:os';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { expect } from 'chai';
import { NEVER, noop, ReplaySubject, Subject } from 'rxjs';
import sinon from 'sinon';
import { action, ErrorCode } from 'tesseron-rx';
import { cancel, error, invoke, result, testAgent } from 'tesseron-rx/testing';
import { appOf, boom, expectFrames, failureOf, until } from '../support/apps.js';
import { afterTest } from '../support/cleanup.js';
import { importDoc } from '../support/doc-code.js';
import { instancesIn } from '../support/mcp-clients.js';
import { attach, manifestsIn } from '../support/sockets.js';

describe('the recipe', () => {
  it('for a store shows each change', async () => {
    const agent = testAgent((await importDoc('recipes/cart')).app);
    const carts = [];
    agent.watch('cart').subscribe({ next: (cart) => carts.push(cart), error: noop });
    expect([await agent.call('addToCart', { sku: 'tea' }), carts]).to.deep.equal([
      { size: 1 },
      [[], ['tea']],
    ]);
  });

  it('for a dispatch gives each call its own reply, even one that comes at once', async () => {
    const actions$ = new Subject();
    const dispatched = [];
    const dispatch = ({ requestId, text }) => {
      dispatched.push(requestId);
      if (!text) actions$.next({ type: 'saveFailed', requestId, reason: 'Empty note' });
    };
    const agent = testAgent(
      appOf((await importDoc('recipes/save-note')).saveNote(actions$, dispatch)),
    );
    const calls = ['first', 'second', ''].map((text) => agent.call('saveNote', { text }));
    for (const noteId of [1, 0])
      actions$.next({ type: 'saved', requestId: dispatched[noteId], noteId });
    expect([await calls[0], await calls[1], (await failureOf(calls[2])).message]).to.deep.equal([
      { noteId: 0 },
      { noteId: 1 },
      'Empty note',
    ]);
  });

  it('for NestJS serves until the application closes', async () => {
    class Root {}
    Module({ providers: [(await importDoc('recipes/agents.service')).AgentsService] })(Root);
    const lines$ = new ReplaySubject<string>();
    const nest = await NestFactory.createApplicationContext(Root, {
      logger: { log: (line) => lines$.next(line), warn: noop, error: noop },
    });
    afterTest(() => nest.close());
    const claimCode = String(await until(lines$, (line) => line.startsWith('Claim code'))).slice(
      -7,
    );
    const [{ transport: endpoint }] = manifestsIn(instancesIn(homedir()));
    const gateway = await attach({ endpoint, claimCode });
    gateway.send(invoke('health'));
    expect(await gateway.next()).to.deep.equal(result({ status: 'up' }));
    await nest.close();
    expect([manifestsIn(instancesIn(homedir())), await gateway.closed]).to.deep.equal([[], 1001]);
  });

  it('for middleware retries only reads, and audits each call once', async () => {
    const { audit, retryReads } = await importDoc('recipes/middleware');
    const flaky = sinon.stub().throws();
    flaky.onThirdCall().returns('found');
    const app = appOf(
      action({ name: 'find', annotations: { readOnly: true }, handler: flaky }),
      action({ name: 'write', handler: boom }),
      action({ name: 'wait', handler: () => NEVER }),
    );
    const lines = [];
    app.use(audit((line) => lines.push(line)));
    app.use(retryReads);
    expectFrames(app, 'f 300ms wnc', '300ms re-x', {
      f: invoke('find'),
      w: invoke('write'),
      n: invoke('wait'),
      c: cancel(),
      r: result('found'),
      e: error(ErrorCode.HandlerError),
      x: error(ErrorCode.Cancelled),
    });
    expect(lines).to.deep.equal(
      ['find succeeded', 'write failed', 'wait stopped'].map((line) => `Test agent: ${line}`),
    );
  });
});
