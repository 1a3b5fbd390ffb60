import '@angular/compiler';
import { InMemoryTransport } from '@modelcontextprotocol/client';
import { App as PageApp } from '@modelcontextprotocol/ext-apps';
import {
  AppBridge,
  getToolUiResourceUri,
  RESOURCE_MIME_TYPE,
} from '@modelcontextprotocol/ext-apps/app-bridge';
import { expect } from 'chai';
import { applyMiddleware, legacy_createStore } from 'redux';
import { combineEpics, createEpicMiddleware, ofType } from 'redux-observable';
import { map, NEVER, noop, Subject } from 'rxjs';
import sinon from 'sinon';
import { action, ErrorCode } from 'tesseron-rx';
import { cancel, error, invoke, result, testAgent } from 'tesseron-rx/testing';
import { CLIENTS, connect, serve } from '../mcp/support.js';
import { appOf, boom, expectFrames, failureOf } from '../support/apps.js';
import { afterTest } from '../support/cleanup.js';
import { importDoc } from '../support/doc-code.js';

describe('the recipe', () => {
  it('for a store shows each change', async () => {
    const agent = testAgent((await importDoc('apps/shop')).app);
    const carts = [];
    agent.watch('cart').subscribe({ next: (cart) => carts.push(cart), error: noop });
    expect([await agent.call('addToCart', { sku: 'tea' }), carts]).to.deep.equal([
      { size: 1 },
      [[], ['tea']],
    ]);
  });

  it('for NgRx answers with the success, and fails with the failure', async () => {
    const actions$ = new Subject();
    const dispatch = ({ text }) =>
      actions$.next(text ? { type: 'saved', noteId: 7 } : { type: 'saveFailed', error: 'Empty' });
    const { saveNote } = await importDoc('recipes/save-note');
    const agent = testAgent(appOf(saveNote({ dispatch }, actions$)));
    expect(await agent.call('saveNote', { text: 'a' })).to.deep.equal({ noteId: 7 });
    expect((await failureOf(agent.call('saveNote', { text: '' }))).message).to.equal('Empty');
  });

  it('with request ids gives each call its own reply, in any order', async () => {
    const actions$ = new Subject();
    const ids = [];
    const { search } = await importDoc('recipes/search');
    const agent = testAgent(appOf(search(actions$, ({ id }) => ids.push(id))));
    const [first, second] = ['a', 'b'].map((query) => agent.call('search', { query }));
    actions$.next({ type: 'searchFailed', id: ids[1], status: 503 });
    actions$.next({ type: 'found', id: ids[0], titles: ['A'] });
    expect([(await first).titles, (await failureOf(second)).message]).to.deep.equal([
      ['A'],
      'The search failed with status 503',
    ]);
  });

  it('for redux-observable runs in a real store, while its epic does', async () => {
    const { agentEpic } = await importDoc('recipes/search');
    const searchEpic = (actions$) =>
      actions$.pipe(
        ofType('search'),
        map(({ id, query }) => ({ type: 'found', id, titles: [query] })),
      );
    const [app, epics] = [appOf(), createEpicMiddleware()];
    legacy_createStore(() => null, applyMiddleware(epics));
    epics.run(combineEpics(agentEpic(app), searchEpic));
    expect(await testAgent(app).call('search', { query: 'tea' })).to.deep.include({
      titles: ['tea'],
    });
  });

  it("for an MCP App gives a host the page, and lets the page call the app's tool", async () => {
    const { sales, salesPage } = await importDoc('recipes/sales-app');
    const { url } = await serve(appOf(sales, salesPage('<p>Sales</p>')));
    const { client } = await connect(CLIENTS[1], url);
    const uri = getToolUiResourceUri((await client.listTools()).tools[0]);
    expect((await client.readResource({ uri })).contents).to.deep.equal([
      { uri, mimeType: RESOURCE_MIME_TYPE, text: '<p>Sales</p>' },
    ]);

    const [hostSide, pageSide] = InMemoryTransport.createLinkedPair();
    const host = new AppBridge(client, { name: 'Host', version: '1' }, { serverTools: {} });
    const page = new PageApp({ name: 'Sales', version: '1' }, {}, { autoResize: false });
    afterTest(() => Promise.all([page.close(), host.close()]));
    await host.connect(hostSide);
    await page.connect(pageSide);
    expect((await page.callServerTool({ name: 'sales' })).structuredContent).to.deep.equal({
      total: 42,
    });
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
