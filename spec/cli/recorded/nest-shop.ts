// A Nest module with what only MCP carries. CHANGED in the environment changes one handler.
import { NestFactory } from '@nestjs/core';
import { toolResult } from 'tesseron-rx';
import { AgentAction, AgentResource, TESSERON_APP, TesseronModule } from 'tesseron-rx/nest';
import * as z from 'zod';
import { classOf, moduleOf } from '../../nest/support.js';

export function shopModule() {
  const refund = async ({ id }, ctx) => ({
    refunded: (await ctx.confirm(`Refund ${id}?`)) && !process.env.CHANGED,
    by: ctx.principal.id,
  });
  const Orders = classOf({
    refund: [AgentAction({ input: z.object({ id: z.int() }), scopes: ['refunds'] }), refund],
    crash: [AgentAction(), () => Promise.reject(new Error('No database'))],
    receipt: [AgentAction(), () => toolResult({ content: [{ type: 'text', text: 'Paid' }] })],
    order: [AgentResource({ uri: 'orders://{id}/{+path}{?view}' }), ({ params }) => params],
  });
  const authenticate = () => ({ id: 'ada', scopes: ['refunds'] });
  const tesseron = TesseronModule.forRoot({ id: 'shop', name: 'Shop', http: { authenticate } });
  return moduleOf({ imports: [tesseron], providers: [Orders] });
}

export async function setUp() {
  const nest = await NestFactory.createApplicationContext(shopModule(), { logger: false });
  return { app: nest.get(TESSERON_APP), close: () => nest.close() };
}
