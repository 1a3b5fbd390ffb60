import { randomUUID } from 'node:crypto';
import { getOAuthProtectedResourceMetadataUrl } from '@modelcontextprotocol/server';
import { firstValueFrom, takeUntil } from 'rxjs';
import type { Principal } from '../../core/app/principal.js';
import { result$ } from '../../core/running/result.js';
import { ensure, ErrorCode, hasCode, type OnError } from '../../protocol/errors.js';
import { messageOf } from '../../protocol/message-of.js';
import { jsonAnswer, type Answer, type Exchange } from './exchange.js';
import type { McpOptions } from './options.js';
import { Refusal } from './refusal.js';

export const METADATA_PATH = '/.well-known/oauth-protected-resource';

/** Finds out who is calling, and tells those who are nobody where to get a token. */
export class Authentication {
  readonly #metadataUrl: URL | undefined;

  constructor(
    private readonly options: McpOptions,
    private readonly warn: OnError,
  ) {
    if (!options.resourceMetadata) return;
    const { resource, authorizationServers: issuers } = options.resourceMetadata;
    const areUrls = (urls: unknown): boolean =>
      Array.isArray(urls) && urls.every((url: string) => URL.canParse(url));
    ensure(areUrls([resource]), 'resourceMetadata.resource', "it must be the endpoint's full URL");
    ensure(areUrls(issuers), 'resourceMetadata.authorizationServers', 'it must be a list of URLs');
    this.#metadataUrl = new URL(getOAuthProtectedResourceMetadataUrl(new URL(resource)));
  }

  /** `undefined` only where there is no `authenticate`. */
  async principalOf({ incoming, dropped$ }: Exchange): Promise<Principal | undefined> {
    const { authenticate } = this.options;
    if (!authenticate) return undefined;
    const request = incoming.toRequest();
    const principal$ = result$(() => authenticate(request), { onError: this.warn });
    let principal: Principal | undefined;
    try {
      principal = await firstValueFrom(principal$.pipe(takeUntil(dropped$)), {
        defaultValue: undefined,
      });
    } catch (error) {
      if (!hasCode(error, ErrorCode.Unauthorized)) throw this.#fault(error);
    }
    if (!principal) throw this.#challenge(request);
    if (typeof principal.id === 'string' && principal.id !== '') return principal;
    throw this.#fault(new TypeError('it must give a principal whose id is a string, or undefined'));
  }

  /** The document at a well-known path. Any website may read it. */
  metadata(path: string): Answer {
    const { resource, authorizationServers, scopesSupported } = this.options.resourceMetadata ?? {};
    if (!resource || ![METADATA_PATH, this.#metadataUrl?.pathname].includes(path))
      throw new Refusal(404, 'No resourceMetadata is served here');
    return jsonAnswer(200, {
      resource,
      authorization_servers: authorizationServers,
      scopes_supported: scopesSupported,
      bearer_methods_supported: ['header'],
    });
  }

  #challenge({ headers }: Request): Refusal {
    const fields = [
      headers.has('authorization') && 'error="invalid_token"',
      this.#metadataUrl && `resource_metadata="${this.#metadataUrl.href}"`,
    ].filter(Boolean);
    return new Refusal(401, 'The request has no valid credentials', {
      headers: { 'www-authenticate': `Bearer ${fields.join(', ') || 'realm="mcp"'}` },
    });
  }

  /** Not a 401, or clients would throw away good tokens whenever a key server is down. */
  #fault(cause: unknown): Refusal {
    const id = randomUUID();
    this.warn(new Error(`authenticate failed (error ${id}): ${messageOf(cause)}`, { cause }));
    return new Refusal(500, `Internal error ${id}`, { code: ErrorCode.InternalError });
  }
}
