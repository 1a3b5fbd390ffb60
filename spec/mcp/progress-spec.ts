import { expect } from 'chai';
import { map, NEVER } from 'rxjs';
import { keptAlive, rising } from '../../lib/mcp/progress.js';
import { appWith, marbles } from '../support/apps.js';
import { fakeTimers, modernParams, openStdio, started } from './support.js';

describe('progress over MCP', () => {
  it("fills each silence of 15 s, and leaves the handler's own figures as they are", () => {
    marbles(({ cold, expectObservable }) => {
      const updates$ = cold('40s a 19999ms b|', { a: { percent: 1 }, b: { percent: 100 } });
      const sent$ = updates$.pipe(
        keptAlive(),
        rising(),
        map(({ progress }) => progress),
      );
      const values = { a: 0, b: 0.000001, c: 1, d: 1.000001, e: 100 };
      expectObservable(sent$, '70s !').toBe('15s a 14999ms b 9999ms c 14999ms d 4999ms e', values);
    });
  });

  it('is kept up for a silent call that has a token, and only until it ends', async () => {
    const app = appWith(() => NEVER, { timeoutMs: 50_000 });
    const { request, received } = openStdio(app);
    const clock = fakeTimers();
    const calls = [];
    for (const _meta of [{ progressToken: 't' }, {}]) {
      calls.push(request('tools/call', modernParams({ name: 'run', _meta })));
      await started(app);
    }
    await clock.tickAsync(100_000);
    await Promise.all(calls);
    const reports = received.filter(({ method }) => method === 'notifications/progress');
    expect(reports.map(({ params }) => params.progress)).to.deep.equal([0, 0.000001, 0.000002]);
    expect(clock.countTimers()).to.equal(0);
  });
});
