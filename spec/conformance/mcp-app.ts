// The tools, prompts and resources that the official MCP suite asks for by name.
import {
  concatMap,
  finalize,
  forkJoin,
  from,
  interval,
  map,
  take,
  tap,
  throwError,
  timer,
  toArray,
} from 'rxjs';
import {
  action,
  createApp,
  ErrorCode,
  prompt,
  resource,
  TesseronError,
  toolResult,
} from 'tesseron-rx';
import * as z from 'zod';

const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const image = `data:image/png;base64,${PIXEL}`;
const silence =
  'data:audio/wav;base64,UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAIA+AAACABAAZGF0YQAAAAA=';
const note = 'data:text/plain,A%20note';

const threeSteps$ = interval(50).pipe(take(3));

const titled = (...values) => values.map((value) => ({ const: value, title: `The ${value}` }));
const options = ['option1', 'option2', 'option3'];
const everyChoice = {
  type: 'object',
  properties: {
    untitledSingle: { type: 'string', enum: options },
    titledSingle: { type: 'string', oneOf: titled('value1', 'value2') },
    legacyEnum: { type: 'string', enum: ['opt1', 'opt2'], enumNames: ['One', 'Two'] },
    untitledMulti: { type: 'array', items: { type: 'string', enum: options } },
    titledMulti: { type: 'array', items: { anyOf: titled('value1', 'value2') } },
  },
};
const everyDefault = z.object({
  name: z.string().default('John Doe'),
  age: z.int().default(30),
  score: z.number().default(95.5),
  status: z.enum(['active', 'inactive', 'pending']).default('active'),
  verified: z.boolean().default(true),
});

const askFor$ = (ctx, field) =>
  ctx.elicitAs$(z.object({ [field]: z.string() }), `What is your ${field}?`);
const askName = (_, ctx) => askFor$(ctx, 'name');
const askModel = (_, ctx) => ctx.sample$('What is the capital of France?');
const askOk = (_, ctx) => ctx.elicitAs$(z.object({ ok: z.boolean() }), 'Go on?');
const logSteps = (_, ctx) =>
  threeSteps$.pipe(
    tap((step) => ctx.log(`Step ${step}`)),
    toArray(),
  );

const tool = (name, handler, input?) =>
  action({ name: `test_${name}`, description: `The suite's ${name}`, input, handler });
const task = (name, handler) =>
  action({ name, description: `The suite's ${name}`, task: true, handler });
const template = (name, handler, settings = {}) =>
  prompt({ name: `test_${name}`, description: `The suite's ${name}`, handler, ...settings });
const data = (path, settings) =>
  resource({ name: path, description: `The suite's ${path}`, uri: `test://${path}`, ...settings });

export const app = createApp({ id: 'ci', name: 'Conformance' });

const offerBriefly = (offer) => () => {
  const offered = app.register(offer);
  return threeSteps$.pipe(
    toArray(),
    finalize(() => offered.unsubscribe()),
  );
};

app.register(
  tool('simple_text', () => 'A text'),
  tool('image_content', () => image),
  tool('audio_content', () => silence),
  tool('embedded_resource', () => note),
  tool('multiple_content_types', () => ({ image, note })),
  tool('error_handling', () => {
    throw new Error('This tool always fails');
  }),
  tool('tool_with_progress', (_, ctx) =>
    threeSteps$.pipe(
      ctx.trackProgress((step) => ({ percent: step * 50 })),
      toArray(),
    ),
  ),
  tool('tool_with_logging', logSteps),
  tool('logging_tool', logSteps),
  tool('trigger_tool_change', offerBriefly(tool('passing', () => 'Here for now'))),
  tool('trigger_prompt_change', offerBriefly(template('passing', () => 'Here for now'))),

  tool('sampling', ({ prompt }, ctx) => ctx.sample$(prompt), z.object({ prompt: z.string() })),
  tool(
    'elicitation',
    ({ message }, ctx) =>
      ctx.elicitAs$(z.object({ username: z.string(), email: z.string() }), message),
    z.object({ message: z.string() }),
  ),
  tool('elicitation_sep1034_defaults', (_, ctx) => ctx.elicitAs$(everyDefault, 'Who are you?')),
  tool('elicitation_sep1330_enums', (_, ctx) => ctx.elicit$('Pick', { jsonSchema: everyChoice })),
  tool('missing_capability', askModel),
  tool('streaming_elicitation', askName),
  tool('input_required_result_elicitation', askName),
  tool('input_required_result_request_state', askOk),
  tool('input_required_result_tampered_state', askOk),
  tool('input_required_result_sampling', askModel),
  tool('input_required_result_capabilities', askModel),
  tool('input_required_result_multi_round', (_, ctx) =>
    from(['name', 'color']).pipe(
      concatMap((field) => askFor$(ctx, field)),
      toArray(),
    ),
  ),

  action({
    name: 'greet',
    description: 'Greet by name',
    input: z.object({ name: z.string() }),
    handler: ({ name }) => `Hello, ${name}!`,
  }),
  task('slow_compute', ({ seconds = 0 }) => timer(seconds * 1000).pipe(map(() => 'Computed'))),
  task('failing_job', () =>
    timer(100).pipe(
      map(() => toolResult({ content: [{ type: 'text', text: 'Failed' }], isError: true })),
    ),
  ),
  task('protocol_error_job', () =>
    throwError(() => new TesseronError(ErrorCode.InternalError, 'Broken')),
  ),
  task('confirm_delete', (_, ctx) =>
    ctx.elicitAs$(z.object({ confirm: z.boolean().optional() }), 'Delete it?'),
  ),
  task('multi_input', (_, ctx) => forkJoin([askName(_, ctx), ctx.confirm$('Go on?')])),
  task('test_tool_with_task', askName),
  template('simple_prompt', () => 'Say hello'),
  template('prompt_with_arguments', ({ arg1, arg2 }) => `Compare ${arg1} with ${arg2}`, {
    input: z.object({ arg1: z.string(), arg2: z.string() }),
    complete: { arg1: (typed) => ['paris', 'park', 'test'].filter((it) => it.startsWith(typed)) },
  }),
  template(
    'prompt_with_embedded_resource',
    ({ resourceUri: uri }) => [
      { role: 'user', content: { uri, mimeType: 'text/plain', text: 'A note' } },
    ],
    { input: z.object({ resourceUri: z.string() }) },
  ),
  template('prompt_with_image', () => [
    { role: 'user', content: image },
    { role: 'user', content: 'Describe this image' },
  ]),
  template('input_required_result_prompt', (_, ctx) =>
    askFor$(ctx, 'context').pipe(map(({ context }) => `Write about ${context}`)),
  ),

  data('static-text', { mimeType: 'text/plain', read: () => 'A text' }),
  data('static-binary', { mimeType: 'image/png', read: () => Buffer.from(PIXEL, 'base64') }),
  data('template/{id}/data', { readFor: ({ params }) => ({ id: params.id }) }),
  data('watched-resource', { source: interval(100) }),
);
