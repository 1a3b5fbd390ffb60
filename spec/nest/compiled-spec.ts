import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ValidationPipe } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { expect } from 'chai';
import { ErrorCode } from 'tesseron-rx';
import { testAgent } from 'tesseron-rx/testing';
import ts from 'typescript';
import { connect, MODERN } from '../mcp/support.js';
import { failureOf } from '../support/apps.js';
import { compilerOptions } from '../support/compiler-options.js';
import { docFiles, importDoc } from '../support/doc-code.js';
import { moduleOf, PLATFORMS, start } from './support.js';

/** As Nest's own build compiles it: with the types of parameters. */
function importWithMetadata(path) {
  const compiled = join(dirname(docFiles[0]), 'with-metadata.mjs');
  const options = { ...compilerOptions, emitDecoratorMetadata: true, module: ts.ModuleKind.ESNext };
  writeFileSync(compiled, ts.transpile(readFileSync(path, 'utf8'), { ...options, noEmit: false }));
  return import(pathToFileURL(compiled).href);
}

describe('the Nest decorators, as the compiler sees them', () => {
  it("let ValidationPipe check and build a method's DTO", async () => {
    const { Prices, Refunds } = await importWithMetadata('spec/nest/compiled/dto.ts');
    const pipe = new ValidationPipe({ transform: true, whitelist: true });
    const { app } = await start(PLATFORMS.Express, {
      providers: [Prices, Refunds],
      setUp: (nest) => nest.useGlobalPipes(pipe),
    });
    const agent = testAgent(app);
    expect(await agent.call('refund', { cents: 5, isAdmin: true })).to.deep.equal([
      true,
      { cents: 5 },
      'EUR',
      'refund',
    ]);
    expect(await failureOf(agent.call('refund', { cents: 0 }))).to.deep.nested.include({
      code: ErrorCode.InputValidation,
      'data.message': ['cents must not be less than 1'],
    });
  });
});

describe('the Nest page', () => {
  it('has a module that works', async () => {
    const { AppModule } = await importDoc('nest/app-module');
    const agent = await connect(MODERN, (await start(PLATFORMS.Fastify, { root: AppModule })).url);
    agent.onElicit = () => ({ action: 'accept', content: {} });
    expect(await agent.text('cancel', { id: 1 })).to.equal('Cancelled');
    expect(await agent.failure('cancel', { id: 1 })).to.include('No open order 1');
    expect((await agent.read('orders://open')).text).to.equal('[2]');
  });

  it('has asynchronous options and a guard that work', async () => {
    const [{ Orders }, { tesseron }, { AgentScopeGuard }] = await Promise.all(
      ['app-module', 'async-module', 'scopes-guard'].map((name) => importDoc(`nest/${name}`)),
    );
    const providers = [Orders, { provide: APP_GUARD, useClass: AgentScopeGuard }];
    const root = moduleOf({ imports: [tesseron], providers });
    const { url, app } = await start(PLATFORMS.Express, { root });
    const agent = await connect(MODERN, url, { token: 'demo' });
    expect(await agent.failure('cancel', { id: 1 })).to.include('Forbidden');
    const principal = { id: 'ada', scopes: ['agents'] };
    expect(await testAgent(app, { principal }).read('openOrders')).to.deep.equal([1, 2]);
  });
});
