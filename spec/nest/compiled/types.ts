import { of } from 'rxjs';
import type { ActionContext, Principal } from 'tesseron-rx';
import { AgentAction, AgentPrompt, AgentResource, TesseronModule } from 'tesseron-rx/nest';
import * as z from 'zod';

const input = z.object({ id: z.string(), count: z.number().default(1) });

export class Accepted {
  @AgentAction({ input, concurrency: 'concat', concurrencyKey: ({ id }) => id.toLowerCase() })
  whole(_: { id: string; count: number }, _ctx: ActionContext) {}

  @AgentAction({ input, output: z.string(), strictOutput: true, allow: ({ id }) => id === 'ada' })
  private part({ id }: { id: string }) {
    return of(id);
  }

  @AgentAction()
  bare() {}

  @AgentAction({ input: { type: 'object', properties: { id: { type: 'string' } } } })
  plainSchema(_: { id: string }, _ctx: ActionContext, _user: { name: string }) {}

  @AgentResource({ uri: 'orders://{id}', complete: { id: (typed) => [typed.trim()] } })
  template({ params }: { params: { id: string }; principal?: Principal }) {
    return params.id;
  }

  @AgentPrompt({ input })
  async messages({ id }: z.infer<typeof input>) {
    return [{ role: 'user', content: id }];
  }
}

export class Refused {
  // @ts-expect-error The input's id is a string.
  @AgentAction({ input })
  wrongType(_: { id: number }) {}

  // @ts-expect-error The input has no sku.
  @AgentAction({ input })
  extraField(_: { id: string; sku: string }) {}

  // @ts-expect-error The second parameter is the context.
  @AgentAction()
  wrongContext(_: object, _ctx: string) {}

  // @ts-expect-error The method is the handler.
  @AgentAction({ handler: () => 1 })
  twoHandlers() {}

  // @ts-expect-error A resource gets its reader.
  @AgentResource({ uri: 'orders://{id}' })
  wrongReader(_: string) {}

  // @ts-expect-error A prompt gives a text or messages.
  @AgentPrompt()
  wrongResult() {
    return 1;
  }

  // @ts-expect-error It is no method.
  @AgentResource()
  field = of(1);
}

// @ts-expect-error The application has the port.
TesseronModule.forRoot({ id: 'shop', name: 'Shop', http: { port: 3000 } });
