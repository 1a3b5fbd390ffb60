import { expect } from 'chai';
import { BehaviorSubject } from 'rxjs';
import { action, resource } from 'tesseron-rx';
import { z } from 'zod';
import { as, authenticate, serve } from '../mcp/support.js';
import { appOf } from '../support/apps.js';
import { terminal } from './terminal.js';

describe("a command with an MCP server's URL", () => {
  const { run, start } = terminal();
  const header = ['--header', `Authorization:  ${as('ann').authorization} `];
  let url, stock$;

  beforeEach(async () => {
    stock$ = new BehaviorSubject(3);
    const quote = action({
      name: 'quote',
      input: z.object({ count: z.int() }),
      handler: ({ count }, { principal }) => [principal.id, count],
    });
    ({ url } = await serve(appOf(quote, resource({ name: 'stock', source: stock$ })), {
      authenticate,
    }));
  });

  it("calls with typed fields, and reads, as the header's principal", async () => {
    const [called, read] = await Promise.all([
      run('call', url, 'QUOTE', 'count=2', ...header),
      run('read', url, 'stock', ...header),
    ]);
    expect([called, read]).to.eql([
      { code: 0, stdout: '["ann",2]\n', stderr: '' },
      { code: 0, stdout: '3\n', stderr: '' },
    ]);
  });

  it('watches', async () => {
    const watching = start(['watch', url, 'stock', ...header]);
    await watching.prints('3\n');
    stock$.next(4);
    expect(await watching.prints('4\n')).to.equal('3\n4\n');
  });

  it('says that the token is missing, and does not repeat a header that is malformed', async () => {
    const [refused, malformed] = await Promise.all([
      run('read', url, 'stock'),
      run('read', url, 'stock', '--header', 'Bearer secret'),
    ]);
    expect([refused.code, malformed.code]).to.eql([1, 1]);
    expect(refused.stderr).to.include('-32009');
    expect(malformed.stderr).to.include("A header is 'Name: value'").and.not.include('secret');
  });
});
