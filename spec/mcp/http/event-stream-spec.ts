import { once } from 'node:events';
import { expect } from 'chai';
import { NEVER, Subject, take } from 'rxjs';
import { resource } from 'tesseron-rx';
import { mcpHandler } from 'tesseron-rx/mcp';
import { afterTest } from '../../support/cleanup.js';
import { appOf, appWith } from '../../support/apps.js';
import {
  callOf,
  counted,
  exchange,
  fakeTimers,
  legacy,
  modern,
  openSession,
  send,
  serve,
  settled,
  started,
  textOf,
} from '../support.js';

const call = (_meta = {}) => modern('tools/call', { name: 'run', _meta });

describe("an MCP endpoint's event streams", () => {
  it('are not used for a quick 2026 call', async () => {
    const { headers } = await exchange((await serve(appWith(() => 1))).url, call());
    expect(headers['content-type']).to.equal('application/json');
  });

  for (const era of ['2025', '2026'])
    it(`carry a silent ${era} call, with a comment every 5 s for proxies`, async () => {
      const gate$ = new Subject();
      const app = appWith(() => gate$.pipe(take(1)));
      const { url } = await serve(app);
      const request = era === '2026' ? call() : legacy(callOf('run'), await openSession(url));
      const clock = fakeTimers();
      const answered = send(url, request);
      await started(app);
      await clock.tickAsync(5000);
      const { headers, response, last } = await answered;
      expect(headers).to.include({
        'content-type': 'text/event-stream',
        'x-accel-buffering': 'no',
      });
      for (let beats = 0; beats < 3; beats++) {
        const [[chunk]] = await Promise.all([once(response, 'data'), clock.tick(5000)]);
        expect(String(chunk)).to.match(/^: /);
      }
      gate$.next('late');
      expect(textOf((await last()).result)).to.equal('late');
    });

  it('cancel a silent 2026 call whose connection drops', async () => {
    const app = appWith(() => NEVER);
    const answer: any = send((await serve(app)).url, call());
    answer.catch(() => {});
    await started(app);
    const [{ outcome }] = await Promise.all([settled(app), answer.drop()]);
    expect(outcome).to.equal('cancelled');
  });

  it('drop logs and merge progress for a client that is not reading, but keep the result', async () => {
    const app = appWith((_, { log, progress }) => {
      for (let n = 1; n <= 100; n++) {
        log('x'.repeat(2 ** 18));
        progress({ percent: n });
      }
      return 'done';
    });
    const _meta = { progressToken: 1, 'io.modelcontextprotocol/logLevel': 'debug' };
    const { fetch, close } = mcpHandler(app, { authenticate: () => ({ id: 'me' }) });
    afterTest(close);
    const response = await fetch(new Request('http://localhost/mcp', call(_meta)));
    const events = [...(await response.text()).matchAll(/^data: (.*)$/gm)].map(([, data]) =>
      JSON.parse(data),
    );
    expect(events.filter(({ method }) => method === 'notifications/message').length).to.be.within(
      30,
      40,
    );
    expect(events.at(-2).params.progress).to.equal(100);
    expect(textOf(events.at(-1).result)).to.equal('done');
  });

  it('let go of everything when many watchers drop without a goodbye', async () => {
    const source$ = counted(NEVER);
    const app = appOf(resource({ name: 'live', source: source$ }));
    const { url } = await serve(app, { limits: { subscriptions: 50 } });
    const notifications = { resourceSubscriptions: ['tesseron://test/live'] };
    for (let round = 0; round < 2; round++) {
      const listens = await Promise.all(
        Array.from({ length: 50 }, () =>
          send(url, modern('subscriptions/listen', { notifications })),
        ),
      );
      expect(source$.count$.value).to.equal(50);
      listens.forEach(({ drop }) => drop());
      await source$.has(0);
    }
  });
});
