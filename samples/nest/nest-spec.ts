import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { NestFactory } from '@nestjs/core';
import { expect } from 'chai';
import { connect, exchange, LEGACY, modern, MODERN } from '../../spec/mcp/support.js';
import { afterTest } from '../../spec/support/cleanup.js';
import { OrdersModule } from './orders-module.js';

const itemsOf = async (agent) =>
  JSON.parse((await agent.read('orders://mine')).text).map(({ item }) => item);
const rowsOf = (...items) => ({ rows: items.map((item) => ({ item, cents: 100 })) });

describe('the Nest sample', () => {
  let url, alice, bob;

  beforeEach(async () => {
    const app = await NestFactory.create(OrdersModule, { logger: false });
    afterTest(() => app.close());
    await app.listen(0, '127.0.0.1');
    url = `${await app.getUrl()}/mcp`;
    alice = await connect(MODERN, url, { token: 'alice-token' });
    bob = await connect(LEGACY, url, { token: 'bob-token' });
  });

  it('serves nobody without a token', async () => {
    expect(await exchange(url, modern('tools/list'))).to.include({ status: 401 });
  });

  it("imports with progress, into the user's own live orders", async () => {
    await alice.subscribe('orders://mine');
    const percents = [];
    const onprogress = ({ progress }) => percents.push(progress);
    await alice.text('importOrders', rowsOf('Tea', 'Cups'), { onprogress });
    await alice.hears('resources/updated');
    expect(percents).to.deep.equal([50, 100]);
    expect(await itemsOf(alice)).to.deep.equal(['Kettle', 'Tea', 'Cups']);
    expect(await itemsOf(bob)).to.deep.equal(['Desk lamp']);
  });

  it('refunds only once the user has agreed', async () => {
    alice.onElicit = () => ({ action: 'decline' });
    expect(await alice.text('refund', { id: 1 })).to.include('"paid"');
    alice.onElicit = ({ requestedSchema }) => ({
      action: 'accept',
      content: { [requestedSchema.required[0]]: true },
    });
    expect(await alice.text('refund', { id: 1 })).to.include('"refunded"');
    expect(await alice.failure('refund', { id: 1 })).to.include('already refunded');
  });

  it("refuses another user's order, and a user without the scope", async () => {
    expect(await alice.failure('refund', { id: 2 })).to.include('You have no order 2');
    expect(await bob.failure('refund', { id: 2 })).to.include('Forbidden');
  });
});

describe('the Nest sample, as a process', () => {
  it('finishes an import after SIGTERM, and then ends', async function () {
    if (process.platform === 'win32') this.skip();
    const sample = spawn(process.execPath, ['--import', 'tsx', 'samples/nest/main.ts'], {
      env: { ...process.env, PORT: '0' },
    });
    afterTest(() => sample.kill('SIGKILL'));
    const exited = once(sample, 'exit');
    const [line] = await once(createInterface(sample.stdout), 'line');
    const agent = await connect(LEGACY, line.split(' ').at(-1), { token: 'alice-token' });
    const onprogress = () => sample.killed || sample.kill('SIGTERM');
    const rows = rowsOf('Tea', 'Cups', 'Pot');
    expect(await agent.text('importOrders', rows, { onprogress })).to.include('Pot');
    expect(await exited).to.deep.equal([null, 'SIGTERM']);
  });
});
