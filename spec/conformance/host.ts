// The host that the protocol's conformance runner starts, once for each fixture.
import { readFileSync } from 'node:fs';
import { concatMap, concatWith, from, map, NEVER, timer } from 'rxjs';
import { action, createApp, resource } from 'tesseron-rx';
import { listen } from 'tesseron-rx/node';
import * as z from 'zod';

const any = z.any().optional();
const flag = z.boolean().optional();
const named = { name: z.string(), description: z.string().optional() };

const declared = z.strictObject({
  hostMintedClaim: z
    .strictObject({ code: z.string(), sessionId: z.string(), resumeToken: z.string() })
    .optional(),
  actions: z
    .array(
      z.strictObject({
        ...named,
        inputSchema: any,
        assertHandlerNotCalled: flag,
        blocksUntilCancelled: flag,
        progress: z.array(z.strictObject({ percent: any, message: any, data: any })).default([]),
        confirms: z.string().optional(),
        returnsConfirmResult: flag,
        elicits: z.strictObject({ question: z.string(), jsonSchema: any }).optional(),
        returns: any,
      }),
    )
    .default([]),
  resources: z
    .array(
      z.strictObject({
        ...named,
        value: any,
        subscribable: flag,
        emits: z.array(z.strictObject({ afterStep: any, value: any })).default([]),
      }),
    )
    .default([]),
});

const file = JSON.parse(readFileSync(process.env.TESSERON_CONFORMANCE_FIXTURE!, 'utf8'));
const { actions, resources, hostMintedClaim } = declared.parse(file.fixture);
const app = createApp({ id: 'conformance', name: 'Conformance host' });

for (const { name, description, inputSchema, ...script } of actions) {
  app.register(
    action({
      name,
      description,
      input: inputSchema && z.fromJSONSchema(inputSchema),
      async handler(_, ctx) {
        if (script.assertHandlerNotCalled) throw new Error('This handler must not be called');
        if (script.blocksUntilCancelled) return NEVER;
        for (const update of script.progress) ctx.progress(update);
        if (script.confirms !== undefined) {
          const confirmed = await ctx.confirm(script.confirms);
          if (script.returnsConfirmResult) return { confirmed };
        }
        if (script.elicits)
          await ctx.elicit(script.elicits.question, { jsonSchema: script.elicits.jsonSchema });
        return script.returns;
      },
    }),
  );
}

for (const { name, description, value, subscribable, emits } of resources) {
  const source = timer(20).pipe(
    concatMap(() => from(emits)),
    map((emit) => emit.value),
    concatWith(NEVER),
  );
  app.register(
    resource({ name, description, read: () => value, source: subscribable ? source : undefined }),
  );
}

let announced = false;
const host = listen(app, {
  transport: file.requires.includes('uds') ? 'uds' : 'ws',
  claim: hostMintedClaim ? 'host' : 'gateway',
  mint: hostMintedClaim && (() => hostMintedClaim),
  manifestDir: false,
}).subscribe(({ endpoint }) => {
  if (announced) return;
  announced = true;
  console.log(
    endpoint.kind === 'ws'
      ? `tesseron-conformance-url=${endpoint.url}`
      : `tesseron-conformance-uds=${endpoint.path}`,
  );
});

process.stdin.resume().on('end', () => host.unsubscribe());
