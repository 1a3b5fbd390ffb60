import { literal, indented } from './literal.js';

/** What a test may use besides its imports, by name. */
const HELPERS: Record<string, string> = {
  anything: `/** Stands for a value that the recording lacks. */
const anything = { asymmetricMatch: () => true };`,

  withoutLists: `/** A recording does not hold the changes of an app's lists. */
const withoutLists = filter(({ method }) => !method?.endsWith('/list_changed'));`,

  connect: `const agents = [];

/** A test agent that keeps its questions in \`asked\`, and gives these answers in turn. */
function connect(options = {}, answers = []) {
  const asked = [];
  const answer = ({ invocationId, ...question }) => answers[asked.push(question) - 1];
  const agent = testAgent(app, { ...options, onElicit: answer, onSample: answer });
  agents.push(agent);
  return Object.assign(agent, { asked });
}`,

  step: `/** Names the recorded call in the message of a failure. */
async function step(title, play) {
  try {
    await play();
  } catch (error) {
    const hint = /(not found|not readable): /.test(error.message) ? ' (does setUp create what offers it?)' : '';
    throw Object.assign(error, { message: \`\${title}\${hint}: \${error.message}\` });
  }
}`,
  until: `/** Waits until the condition holds, or the call ends. */
async function until(call, condition) {
  let isOpen = true;
  Promise.allSettled([call]).then(() => (isOpen = false));
  while (isOpen && !condition()) await firstValueFrom(timer(0));
}`,
};

const IMPORTS: Record<string, string> = {
  'node:timers/promises': 'setTimeout',
  rxjs: 'filter firstValueFrom merge NEVER ReplaySubject throwError timer',
  'rxjs/testing': 'TestScheduler',
  'tesseron-rx': 'ErrorCode TesseronError',
  'tesseron-rx/testing':
    'accept assertFrames cancel decline dismiss elicitation error invoke log marbleSession ' +
    'progress read refuse result sampled sampling testAgent value',
};

/** The names that code uses: not those in its strings and comments, nor its keys and members. */
function namesIn(code: string): Set<string> {
  const bare = code.replace(/'[^'\\\n]*(?:\\.[^'\\\n]*)*'|\/\/.*|\/\*\*.*/g, "''");
  return new Set(bare.match(/(?<![\w$]|[^.]\.)[a-z]\w*(?![\w$:])/gi));
}

function importOf(names: string[], from: string): string {
  const flat = `import { ${names.join(', ')} } from '${from}';`;
  if (flat.length <= 100) return flat;
  return `import {\n${indented(names.map((name) => `${name},`))}\n} from '${from}';`;
}

interface SpecParts {
  readonly title: string;
  /** The comment at the top. */
  readonly heading: string;
  /** The import of the user's own module. */
  readonly ownImport: string;
  readonly constants: readonly string[];
  readonly tests: readonly string[];
}

/** A whole spec, with the imports and helpers that its tests use. */
export function specFile({ title, heading, ownImport, constants, tests }: SpecParts): string {
  const usedByTests = namesIn(tests.join('\n'));
  const helpers = Object.keys(HELPERS).flatMap((name) =>
    usedByTests.has(name) ? HELPERS[name]! : [],
  );
  const used = new Set([...usedByTests, ...namesIn(helpers.join('\n'))]);
  const imports = Object.entries(IMPORTS).flatMap(([from, offered]) => {
    const names = offered.split(' ').filter((name) => used.has(name));
    return names.length > 0 ? importOf(names, from) : [];
  });
  const closing = 'afterEach(() => agents.splice(0).forEach((agent) => agent.close()));';
  const body = [...(used.has('connect') ? [closing] : []), ...tests].join('\n\n');
  const head = [
    heading,
    ...(used.has('assert') ? ["import assert from 'node:assert/strict';"] : []),
    ...imports,
    ownImport,
  ].join('\n');
  const suite = `describe(${literal(title)}, () => {\n${indented([body])}\n});`;
  return `${[head, ...constants, ...helpers, suite].join('\n\n')}\n`;
}
