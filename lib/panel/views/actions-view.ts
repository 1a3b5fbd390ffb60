import type { AppHandle } from '../../core/app/app-handle.js';
import type { ActionDescriptor } from '../../protocol/host-shapes.js';
import { messageOf } from '../../protocol/message-of.js';
import { toTool } from '../../tools/listing/tool.js';
import { h, type View } from '../dom.js';
import { formView } from '../forms/form-view.js';
import { jsonText } from '../wording.js';
import { offersView } from './offers-view.js';
import { foldedText } from './value-view.js';

/** The actions, each with a form that runs it. */
export const actionsView = (handle: AppHandle, run: (name: string, input: unknown) => void): View =>
  offersView({
    label: 'Actions',
    listings: [handle.actions],
    tagsOf: ({ annotations }) => [
      annotations?.readOnly && 'read-only',
      annotations?.destructive && 'destructive',
      annotations?.requiresConfirmation && 'needs confirmation',
    ],
    bodyOf: (action) => [
      formView(action.inputSchema, 'Run', (input) => run(action.name, input)),
      asAgentsSeeIt(action),
    ],
  });

function asAgentsSeeIt(action: ActionDescriptor): HTMLElement {
  try {
    return foldedText('The tool that agents see', jsonText(toTool(action.name, action)));
  } catch (error) {
    return h('p', { class: 'problem' }, `Agents get no tool for it: ${messageOf(error)}`);
  }
}
