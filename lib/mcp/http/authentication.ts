import { catchError, defaultIfEmpty, map, of, take, type Observable } from 'rxjs';
import { areScopes, type Principal } from '../../core/app/principal.js';
import { result$ } from '../../core/running/result.js';
import { ensure, ErrorCode, hasCode, type OnError } from '../../protocol/errors.js';
import { recordOf } from '../../protocol/json-values.js';
import { parseUrl } from '../../util/local-access.js';
import { whyNotPortable } from '../backplane/portable-principal.js';
import { McpError, refusal, serverFault } from '../errors.js';
import type { Exchange, HttpHeaders } from './exchange.js';
import type { McpOptions, ResourceMetadata } from './options.js';

export const METADATA_PATH = '/.well-known/oauth-protected-resource';

/** Where RFC 9728 puts the metadata of a resource. */
export const metadataPathOf = (resource: string): string =>
  METADATA_PATH + new URL(resource).pathname.replace(/\/$/, '');

function checkMetadata({
  resource,
  authorizationServers: issuers,
  scopesSupported,
}: ResourceMetadata): void {
  const isUrl = (url: unknown): boolean =>
    typeof url === 'string' &&
    /^https?:$/.test(parseUrl(url)?.protocol ?? '') &&
    !url.includes('#');
  ensure(
    isUrl(resource),
    'resourceMetadata.resource',
    "it must be the endpoint's full URL, with no fragment",
  );
  const areIssuers = Array.isArray(issuers) && issuers.length > 0 && issuers.every(isUrl);
  ensure(
    areIssuers,
    'resourceMetadata.authorizationServers',
    'it must be a list of URLs, with at least one',
  );
  ensure(
    areScopes(scopesSupported ?? []),
    'resourceMetadata.scopesSupported',
    'it must be a list of names without spaces or quotes',
  );
}

/** Finds out who is calling, and tells those who are nobody where to get a token. */
export class Authentication {
  readonly #metadataUrl: URL | undefined;

  constructor(
    private readonly options: McpOptions,
    private readonly warn: OnError,
  ) {
    const metadata = options.resourceMetadata;
    if (!metadata) return;
    checkMetadata(metadata);
    this.#metadataUrl = new URL(
      metadataPathOf(metadata.resource) + new URL(metadata.resource).search,
      metadata.resource,
    );
  }

  /** Gives `undefined` only where there is no `authenticate`. It fails with a 401, or a 500. */
  principal$(exchange: Exchange): Observable<Principal | undefined> {
    const { authenticate } = this.options;
    if (!authenticate) return of(undefined);
    const request = exchange.toRequest();
    return result$<Principal | undefined>(() => authenticate(request), { onError: this.warn }).pipe(
      take(1),
      defaultIfEmpty(undefined),
      catchError((error: unknown) => {
        if (hasCode(error, ErrorCode.Unauthorized)) return of(undefined);
        throw this.#fault(error);
      }),
      map((principal) => {
        if (!principal) throw this.#unauthorized(exchange);
        const fault =
          typeof principal.id !== 'string' || principal.id === ''
            ? new TypeError('it must give a principal whose id is a string, or undefined')
            : this.options.backplane && whyNotPortable(principal);
        if (fault) throw this.#fault(fault);
        return principal;
      }),
    );
  }

  /** The document at a well-known path. Any website may read it. */
  metadata(path: string): object {
    const { resource, authorizationServers, scopesSupported } = this.options.resourceMetadata ?? {};
    if (!resource || ![METADATA_PATH, this.#metadataUrl?.pathname].includes(path))
      throw refusal(404, 'No resourceMetadata is served here');
    return {
      resource,
      authorization_servers: authorizationServers,
      scopes_supported: scopesSupported?.length ? scopesSupported : undefined,
      bearer_methods_supported: ['header'],
    };
  }

  /** The headers of a response that holds only this error. */
  headersFor({ code, details }: McpError): HttpHeaders | undefined {
    const scopes = code === ErrorCode.Unauthorized && recordOf(details.data).scopes;
    return areScopes(scopes)
      ? this.#challenge('insufficient_scope', scopes as string[])
      : details.headers;
  }

  #challenge(error: string | undefined, scopes: readonly string[] = []): HttpHeaders {
    const fields = [
      error && `error="${error}"`,
      scopes.length > 0 && `scope="${scopes.join(' ')}"`,
      this.#metadataUrl && `resource_metadata="${this.#metadataUrl.href}"`,
    ].filter(Boolean);
    return { 'www-authenticate': `Bearer ${fields.join(', ') || 'realm="mcp"'}` };
  }

  #unauthorized({ header }: Exchange): McpError {
    const hasToken = /^\s*bearer\s/i.test(header('authorization') ?? '');
    const challenge = this.#challenge(
      hasToken ? 'invalid_token' : undefined,
      this.options.resourceMetadata?.scopesSupported,
    );
    return refusal(401, 'The request has no valid credentials', challenge);
  }

  /** Not a 401, or clients would throw away good tokens whenever a key server is down. */
  #fault(cause: unknown): McpError {
    return serverFault('authenticate', cause, this.warn);
  }
}
