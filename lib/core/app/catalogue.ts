import { distinctUntilChanged, filter, isObservable, map, type Observable } from 'rxjs';
import type { MissingScopes } from '../../protocol/errors.js';
import { attempt, isThenable } from '../../util/operators/contain.js';
import { memoize } from '../../util/memoize.js';
import type { HandleSettings } from '../call/open-call.js';
import type { Listing } from './listing.js';
import { refusalOf, type Restricted } from './principal.js';
import type { Registry } from './registry.js';

type Definition = Restricted & { readonly name: string };
type Viewer = Pick<HandleSettings, 'principal' | 'onError'>;

/** `allow` must answer at once, because a Promise or an Observable would always count as a yes. */
function isAllowed({ name, allow }: Definition, { principal, onError }: Viewer): boolean {
  if (!allow) return true;
  if (!principal) return false;
  let verdict: unknown;
  attempt(() => (verdict = allow(principal)), onError);
  if (!isThenable(verdict) && !isObservable(verdict)) return !!verdict;
  onError(new TypeError(`${name}: allow must answer at once, not with a Promise or an Observable`));
  return false;
}

/** The definitions of a registry that one listing shows, and how it describes them. */
export class Catalogue<T extends Definition, Descriptor> {
  readonly #describe: (definition: T) => Descriptor;
  readonly #contentsOf = memoize((current: ReadonlyMap<string, T>) => {
    const shown = [...current.values()].filter(this.belongs);
    return {
      all: new Map(shown.map((definition) => [definition.name, this.#describe(definition)])),
      restricted: shown.filter(({ allow }) => allow),
    };
  });

  constructor(
    readonly registry: Registry<T>,
    describe: (definition: T) => Descriptor,
    private readonly belongs: (definition: T) => boolean = () => true,
  ) {
    this.#describe = memoize(describe);
  }

  find(name: string, viewer: Viewer): T | undefined {
    return this.#ifShown(this.registry.get(name), viewer);
  }

  find$(name: string, viewer: Viewer): Observable<T | undefined> {
    return this.registry.entry$(name).pipe(
      map((definition) => this.#ifShown(definition, viewer)),
      distinctUntilChanged(),
    );
  }

  get all(): ReadonlyMap<string, Descriptor> {
    return this.#contentsOf(this.registry.current).all;
  }

  shownTo(viewer: Viewer): ReadonlyMap<string, Descriptor> {
    const { all, restricted } = this.#contentsOf(this.registry.current);
    const hidden = restricted.filter((definition) => !isAllowed(definition, viewer));
    if (hidden.length === 0) return all;
    const shown = new Map(all);
    for (const { name } of hidden) shown.delete(name);
    return shown;
  }

  changesShownTo$(viewer: Viewer): Observable<unknown> {
    return this.registry.changed$.pipe(
      filter((touched) => touched.some((definition) => this.#ifShown(definition, viewer))),
    );
  }

  described(definition: T | undefined): Descriptor | undefined {
    return definition && this.#describe(definition);
  }

  #ifShown(definition: T | undefined, viewer: Viewer): T | undefined {
    const isShown = definition && this.belongs(definition) && isAllowed(definition, viewer);
    return isShown ? definition : undefined;
  }
}

/** A catalogue as one principal sees it. */
export class CatalogueView<T extends Definition, Descriptor> implements Listing<Descriptor> {
  constructor(
    private readonly catalogue: Catalogue<T, Descriptor>,
    private readonly viewer: Viewer,
  ) {}

  get current(): ReadonlyMap<string, Descriptor> {
    return this.catalogue.shownTo(this.viewer);
  }

  get all(): ReadonlyMap<string, Descriptor> {
    return this.catalogue.all;
  }

  get changed$(): Observable<unknown> {
    return this.catalogue.changesShownTo$(this.viewer);
  }

  get(name: string): Descriptor | undefined {
    return this.catalogue.described(this.catalogue.find(name, this.viewer));
  }

  entry$(name: string): Observable<Descriptor | undefined> {
    const { catalogue, viewer } = this;
    return catalogue.find$(name, viewer).pipe(map((definition) => catalogue.described(definition)));
  }

  refusalOf(name: string): MissingScopes | undefined {
    const definition = this.catalogue.find(name, this.viewer);
    return definition && refusalOf(definition, this.viewer.principal);
  }
}
