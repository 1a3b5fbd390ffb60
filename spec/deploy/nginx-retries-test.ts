import { expect } from 'chai';
import { exchange, modern, mount } from '../mcp/support.js';
import { afterTest } from '../support/cleanup.js';
import { freePort } from '../support/redis.js';
import { startNginx } from './processes.js';

const BEHAVIOURS = {
  draining: (_, res) => res.writeHead(503).end(),
  dying: (req) => req.resume().on('end', () => req.socket.destroy()),
  serving: (_, res) => res.end(),
};

/** Sends one call to replicas that behave so. Gives its status, and which of them got it. */
async function callTo(...kinds) {
  const reached = [];
  const portOf = async (kind) =>
    kind === 'closed'
      ? freePort()
      : new URL(await mount((req, res) => (reached.push(kind), BEHAVIOURS[kind](req, res)))).port;
  const replicas: any = await Promise.all(
    kinds.map(async (kind) => ({ port: await portOf(kind) })),
  );
  const nginx = await startNginx(replicas);
  afterTest(nginx.stop);
  const { status } = await exchange(nginx.url, modern('tools/call', { name: 'run' }));
  return [status, ...reached];
}

describe('docs/nginx.conf, after a 503 from a draining replica', () => {
  it('takes the call past a closed port', async () => {
    const outcome = await callTo('draining', 'closed', 'serving');
    expect(outcome).to.eql([200, 'draining', 'serving']);
  });

  it('takes it past another that drains', async () => {
    const outcome = await callTo('draining', 'draining', 'serving');
    expect(outcome).to.eql([200, 'draining', 'draining', 'serving']);
  });

  it('sends it nowhere else once a replica has died with it', async () => {
    expect(await callTo('draining', 'dying', 'serving')).to.eql([502, 'draining', 'dying']);
  });

  it('gives the 503 when no replica serves', async () => {
    const [status] = await callTo('draining', 'closed', 'draining');
    expect(status).to.equal(503);
  });
});
