export {
  AgentAction,
  AgentPrompt,
  AgentResource,
  type AgentActionOptions,
  type AgentPromptOptions,
  type AgentResourceOptions,
} from './decorators.js';
export type { TesseronModuleAsyncOptions, TesseronModuleOptions } from './options.js';
export { TESSERON_APP, TesseronModule } from './tesseron-module.js';
