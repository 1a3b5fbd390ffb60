import { runInNewContext } from 'node:vm';
import { expect } from 'chai';
import { build } from 'esbuild';
import ts from 'typescript';
import { compilerOptions } from '../support/compiler-options.js';

// Whatever is listed here stays for good.
const EXPORTS = {
  'tesseron-rx': {
    values:
      'ActionContext ErrorCode TesseronError action createApp progressCeiling resource session awaitDispatch prompt record toolResult localClient',
    types: `Action ActionOptions Agent Annotations App AppOptions CancellationReason Capabilities Concurrency
      ConfirmOptions ElicitOptions Frame HandlerResult HostState InvocationEvent JsonSchema Limits LogLevel LogOptions
      Middleware MiddlewareCall ProgressUpdate QuestionOptions Resource ResourceOptions SampleOptions SessionOptions
      AwaitDispatchOptions Dialog DialogOptions DialogQuestion Principal Prompt PromptMessage
      PromptOptions RecordOptions TraceEntry
      Task TaskContext TaskOptions ToolResult Icon Client CallOptions ClientOptions ClientTool WatchOptions LocalClientOptions`,
  },
  'tesseron-rx/node': { values: 'listen', types: 'Claim Endpoint ListenOptions ListenState' },
  'tesseron-rx/browser': { values: 'connect', types: 'ConnectOptions' },
  'tesseron-rx/bridge': { values: 'attachBridge tesseron', types: 'BridgeOptions VitePlugin' },
  'tesseron-rx/testing': {
    values: `marbleSession assertFrames testAgent
      accept cancel claimed decline dismiss invoke read refuse sampled subscribe unsubscribe welcome
      acknowledged actionsChanged elicitation error hello log progress resourcesChanged result sampling updated value marbleMcp mcp`,
    types: 'Addressed MarbleOptions MarbleMcpOptions TestAgent TestAgentOptions TestCall',
  },
  'tesseron-rx/mcp': {
    values: 'mcpHandler mcpSession serveHttp serveStdio',
    types:
      'Backplane HttpOptions McpHandler McpLimits McpOptions McpSessionOptions ResourceMetadata StdioOptions',
  },
  'tesseron-rx/redis': { values: 'redisBackplane', types: 'RedisBackplaneOptions RedisClient' },
  'tesseron-rx/client': { values: 'mcpClient mount', types: 'McpClientOptions MountOptions' },
  'tesseron-rx/react': {
    values: 'useAction useConnection useResource',
    types: 'UseResourceOptions',
  },
  'tesseron-rx/nest': {
    values: 'AgentAction AgentPrompt AgentResource TESSERON_APP TesseronModule',
    types: `AgentActionOptions AgentPromptOptions AgentResourceOptions
      TesseronModuleAsyncOptions TesseronModuleOptions`,
  },
  'tesseron-rx/angular': {
    values: `expose fillForm injectTesseron provideTesseron signalResource trackHttp
      withBridge withPanel withWebMcp`,
    types:
      'RecentCall SignalResourceOptions Tesseron TesseronFeature WithBridgeOptions WithPanelOptions',
  },
  'tesseron-rx/webmcp': { values: 'publish', types: 'PublishOptions PublishState' },
  'tesseron-rx/panel': { values: 'mountPanel', types: 'PanelOptions' },
  'tesseron-rx/zod3': { values: 'fromZod3', types: '' },
};

const OF_MCP = String.raw`@opentelemetry/api$|image-meta$|@noble/hashes/`;
const EXTRA_PACKAGES = {
  node: /^(node:|ws$)/,
  bridge: /^(node:|ws$)/,
  zod3: /^zod-to-json-schema$/,
  mcp: new RegExp(`^(${OF_MCP})`),
  testing: new RegExp(`^(${OF_MCP})`),
  nest: new RegExp(`^(node:|ws$|@nestjs/(common|core)|${OF_MCP})`),
  redis: /^(node:module$|@noble\/hashes\/)/,
  client: /^@modelcontextprotocol\/client$/,
  react: /^react$/,
  angular: /^@angular\/core$/,
};

const words = (text) => text.match(/\w+/g) ?? [];
const sourceOf = (entry) => compilerOptions.paths[entry][0];

async function packagesLoadedBy(entry) {
  const { metafile } = await build({
    entryPoints: [sourceOf(entry)],
    bundle: true,
    packages: 'external',
    format: 'esm',
    metafile: true,
    write: false,
  });
  return Object.values(metafile.outputs).flatMap(({ imports }) => imports.map(({ path }) => path));
}

describe('the test kit', () => {
  it('runs where there is no TextDecoder, as under jsdom', async () => {
    const contents = `import { action, createApp } from 'tesseron-rx';
      import { testAgent } from 'tesseron-rx/testing';
      const app = createApp({ id: 'a', name: 'A' });
      app.register(action({ name: 'run', handler: () => 'done' }));
      globalThis.output = testAgent(app).call('run');`;
    const { outputFiles } = await build({
      stdin: { contents, resolveDir: '.' },
      bundle: true,
      write: false,
    });
    const page: any = { setInterval, clearInterval, URL, performance };
    runInNewContext(outputFiles[0].text, page);
    expect(await page.output).to.equal('done');
  });
});

describe('the entry point', () => {
  let program;

  before(() => (program = ts.createProgram(Object.keys(EXPORTS).map(sourceOf), compilerOptions)));

  for (const [entry, { values, types }] of Object.entries(EXPORTS)) {
    it(`${entry} exports what it always will, each with a doc comment, and a use if it is a function`, async () => {
      expect(Object.keys(await import(entry))).to.have.members(words(values));
      const checker = program.getTypeChecker();
      const symbols = checker.getExportsOfModule(
        checker.getSymbolAtLocation(program.getSourceFile(sourceOf(entry))),
      );
      expect(symbols.map(({ name }) => name)).to.have.members(words(`${values} ${types}`));
      const isBare = (symbol) =>
        checker.getAliasedSymbol(symbol).getDocumentationComment(checker).length === 0;
      expect(symbols.filter(isBare).map(({ name }) => name)).to.deep.equal([]);
      const lacksUse = (symbol) => {
        const target = checker.getAliasedSymbol(symbol);
        const isFunction = checker.getTypeOfSymbol(target).getCallSignatures().length > 0;
        const comment = ts.displayPartsToString(target.getDocumentationComment(checker));
        // In a fenced block, an editor would take a decorator for a JSDoc tag.
        return isFunction && !comment.includes('```ts') && !comment.includes(`\`@${symbol.name}(`);
      };
      expect(symbols.filter(lacksUse).map(({ name }) => name)).to.deep.equal([]);
    });

    it(`${entry} loads only the packages that it needs`, async () => {
      const extras = EXTRA_PACKAGES[entry.split('/')[1]];
      const unexpected = (await packagesLoadedBy(entry)).filter(
        (name) => !/^(rxjs$|zod\/)/.test(name) && !extras?.test(name),
      );
      expect(unexpected).to.deep.equal([]);
    });
  }
});
