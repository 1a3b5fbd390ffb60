import { catchError, defer, EMPTY, map, type Observable, type Subject } from 'rxjs';
import { ErrorCode, notSubscribable, TesseronError } from '../../protocol/errors.js';
import type { ActionDescriptor, ResourceDescriptor } from '../../protocol/host-shapes.js';
import { call$, type Callable } from '../call/call.js';
import type { CallEvent, InvocationEvent } from '../call/events.js';
import { toFailure } from '../call/failures.js';
import type { HandleSettings } from '../call/open-call.js';
import { admit, perform, type AppRules } from '../call/perform.js';
import {
  readValue$,
  watchChanges$,
  watchValues$,
  type Watched,
} from '../resources/resource-values.js';
import { describeResource, isTemplate, type Resource } from '../resources/resource.js';
import { describeAction, type Action } from './action.js';
import type { AppHandle, PromptDescriptor, UriParams } from './app-handle.js';
import { Catalogue, CatalogueView } from './catalogue.js';
import { suggestions$ } from './completion.js';
import { refusalOf } from './principal.js';
import { describePrompt, type Prompt } from './prompt.js';
import { Registry } from './registry.js';

/** What an app offers, and the rules that its calls run under. */
export interface AppParts extends AppRules {
  readonly actions: Catalogue<Action, ActionDescriptor>;
  readonly resources: Catalogue<Resource, ResourceDescriptor>;
  readonly templates: Catalogue<Resource, ResourceDescriptor>;
  readonly prompts: Catalogue<Prompt, PromptDescriptor>;
  readonly events$: Subject<InvocationEvent>;
}

export function createCatalogues(): Pick<
  AppParts,
  'actions' | 'resources' | 'templates' | 'prompts'
> {
  const resources = new Registry<Resource>();
  return {
    actions: new Catalogue(new Registry<Action>(), describeAction),
    resources: new Catalogue(resources, describeResource, (resource) => !isTemplate(resource)),
    templates: new Catalogue(resources, describeResource, isTemplate),
    prompts: new Catalogue(new Registry<Prompt>(), describePrompt),
  };
}

const notFound = (what: string, name: string): TesseronError =>
  new TesseronError(ErrorCode.ActionNotFound, `${what}: ${name}`);

const failingWith = (error: TesseronError): Callable => ({
  isOfferedTo: () => false,
  perform() {
    throw error;
  },
});

/** An app in this process, as one principal sees it. */
export function createLocalHandle(parts: AppParts, settings: HandleSettings): AppHandle {
  const { actions, resources, templates, prompts, policies, events$ } = parts;

  function announce(event: CallEvent): void {
    if (!events$.observed || !('actionName' in event)) return;
    const { thrown, ...shown } = event;
    events$.next(settings.principal ? { ...shown, principal: settings.principal } : shown);
  }

  /** Gives the definition, unless the principal lacks its scopes. */
  function permitted<T extends Action | Resource | Prompt | undefined>(definition: T): T {
    const refusal = definition && refusalOf(definition, settings.principal);
    if (refusal) throw refusal;
    return definition;
  }

  const offeredIn =
    (catalogue: AppParts['actions' | 'prompts'], name: string): Callable['isOfferedTo'] =>
    (principal) => {
      const definition = catalogue.find(name, { ...settings, principal });
      return !!definition && !refusalOf(definition, principal);
    };

  function findAction(name: string): Callable {
    const action = actions.find(name, settings);
    if (!action) return failingWith(notFound('Action not found', name));
    return {
      timeoutMs: action.timeoutMs,
      outputSchema: action.outputSchema,
      announce,
      isOfferedTo: offeredIn(actions, name),
      perform: (call) => perform(call, permitted(action), parts),
    };
  }

  function findAdmission(name: string): Callable {
    const action = actions.find(name, settings);
    if (!action) return failingWith(notFound('Action not found', name));
    return {
      isOfferedTo: offeredIn(actions, name),
      perform: (call) => admit(call, permitted(action)),
    };
  }

  /** A prompt runs as an action would, but outside the app's middleware and `events$`. */
  function findPrompt(name: string): Callable {
    const prompt = prompts.find(name, settings);
    if (!prompt) return failingWith(notFound('Prompt not found', name));
    const action: Action = { ...prompt, kind: 'action', strictOutput: false, concurrency: 'merge' };
    return {
      isOfferedTo: offeredIn(prompts, name),
      perform: (call) => perform(call, permitted(action), { policies, middleware: [] }),
    };
  }

  /** Only a URI gives params, so a template cannot be reached by its name. */
  const catalogueOf = (name: string, params?: UriParams): AppParts['resources'] =>
    params && templates.find(name, settings) ? templates : resources;

  const serving$ = <T>(name: string, serve: () => Observable<T>): Observable<T> =>
    defer(serve).pipe(
      catchError((thrown: unknown) => {
        throw toFailure(thrown, name, settings);
      }),
    );

  function watched(name: string, params: UriParams | undefined): Watched {
    const catalogue = catalogueOf(name, params);
    const inScope = (found: Resource | undefined): Resource | undefined =>
      found && !refusalOf(found, settings.principal) ? found : undefined;
    const find = (): Resource | undefined => inScope(catalogue.find(name, settings));
    const resource = permitted(catalogue.find(name, settings));
    if (!resource?.source && !resource?.sourceFor) throw notSubscribable(name);
    const definition$ = catalogue.find$(name, settings).pipe(map(inScope));
    return { definition$, find, params: params ?? {}, settings };
  }

  return {
    info: settings.info,
    principal: settings.principal,
    actions: new CatalogueView(actions, settings),
    resources: new CatalogueView(resources, settings),
    templates: new CatalogueView(templates, settings),
    prompts: new CatalogueView(prompts, settings),
    logs$: EMPTY,
    call$: (request, caller) => call$(findAction, request, caller, settings),
    admit$: (request, caller) => call$(findAdmission, request, caller, settings),
    prompt$: (request, caller) => call$(findPrompt, request, caller, settings),
    read$: (name, params) =>
      serving$(name, () => {
        const resource = catalogueOf(name, params).find(name, settings);
        if (!resource) throw notFound('Resource not readable', name);
        return readValue$(permitted(resource), params ?? {}, settings);
      }),
    watch$: (name, params) => defer(() => watchValues$(watched(name, params))),
    changes$: (name, params) => defer(() => watchChanges$(watched(name, params))),
    complete$: (request) =>
      serving$(request.name, () => {
        const owner = (request.of === 'prompt' ? prompts : templates).find(request.name, settings);
        if (!owner) throw notFound(`No such ${request.of}`, request.name);
        return suggestions$(permitted(owner).complete, request, settings);
      }),
  };
}
