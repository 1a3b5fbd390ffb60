import { Injectable } from '@nestjs/common';
import { Min } from 'class-validator';
import type { ActionContext } from 'tesseron-rx';
import { AgentAction } from 'tesseron-rx/nest';

export class RefundDto {
  @Min(1)
  cents!: number;
}

@Injectable()
export class Prices {
  readonly currency = 'EUR';
}

@Injectable()
export class Refunds {
  constructor(private readonly prices: Prices) {}

  @AgentAction({ input: { type: 'object', properties: { cents: { type: 'number' } } } })
  refund(dto: RefundDto, ctx: ActionContext) {
    return [dto instanceof RefundDto, { ...dto }, this.prices.currency, ctx.actionName];
  }
}
