import type { ToolSurface } from './settings.js';

/** What the gateway tells a model about itself. It names only tools that the surface has. */
export interface Guidance {
  /** Codex shows only the first 250 characters, and never refreshes its tools. */
  readonly instructions: string;
  readonly afterClaim: string;
  /** Where to find what a claim's result has no room for. */
  readonly details: string;
  readonly unknownTool: (name: string) => string;
}

const HOW_TO_CALL: Record<ToolSurface, string> = {
  dynamic: "Then call the app's actions by their own tools.",
  meta: "Then call the app's actions with tesseron__invoke_action.",
  both: "Then call the app's actions by their own tools, or, if you have none, with tesseron__invoke_action.",
};

export function guidanceFor(surface: ToolSurface): Guidance {
  const hasMetaTools = surface !== 'dynamic';
  const steps = `Ask the user for the claim code that the app shows, and give it to tesseron__claim_session. ${HOW_TO_CALL[surface]}`;
  const whatThereIs = hasMetaTools
    ? 'tesseron__list_actions shows what the claimed apps offer now.'
    : 'List the tools again to see what the claimed apps offer now.';
  return {
    instructions: `Drives apps running on the user's machine. ${steps} An app's state is offered as resources.`,
    afterClaim: `The app is claimed. ${HOW_TO_CALL[surface]}`,
    details: hasMetaTools
      ? 'tesseron__list_actions { app_id, action? } gives every action, or one, with its input schema.'
      : "Each action's tool has its description and input schema.",
    unknownTool: (name) =>
      `There is no tool ${name} now. ${whatThereIs} If its app is not claimed, or has restarted: ${steps}`,
  };
}
