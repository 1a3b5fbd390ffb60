export {
  AgentAction,
  AgentPrompt,
  AgentResource,
  type AgentActionOptions,
  type AgentPromptOptions,
  type AgentResourceOptions,
} from './methods/decorators.js';
export type { TesseronModuleAsyncOptions, TesseronModuleOptions } from './options.js';
export { TESSERON_APP, TesseronModule } from './tesseron-module.js';
