import { defer, finalize, type Observable } from 'rxjs';
import type { Client } from '../client/client.js';
import { mcpClient } from '../client/mcp/mcp-client.js';

export interface ServerOptions {
  /** Each as `Name: value`. */
  readonly header?: string[];
}

export const isServerUrl = (target: string): boolean => /^\s*https?:\/\//i.test(target);

function toHeader(typed: string): [string, string] {
  const [, name, value] = /^\s*([\w!#$%&'*+.^`|~-]+)\s*:\s*([\t -~]*?)\s*$/.exec(typed) ?? [];
  // The text may hold a token, so it is not repeated.
  if (name === undefined)
    throw new Error(
      "A header is 'Name: value', on one line, as in --header 'Authorization: Bearer TOKEN'",
    );
  return [name, value!];
}

/** Uses a client of the MCP server at a URL, and closes it afterwards. */
export const withServer$ = <T>(
  url: string,
  { header = [] }: ServerOptions,
  use$: (client: Client) => Observable<T>,
): Observable<T> =>
  defer(() => {
    const client = mcpClient(url, { headers: Object.fromEntries(header.map(toHeader)) });
    return use$(client).pipe(finalize(() => client.close()));
  });

export function refuseHeaders({ header }: ServerOptions): void {
  if (header) throw new Error("--header is for an MCP server's URL, and not for a running app");
}
