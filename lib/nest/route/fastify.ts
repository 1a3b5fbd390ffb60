import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { PlatformRequest } from '../platform-request.js';
import type { Platform } from './platform.js';

// As much of Fastify as is used here, since it need not be installed.
type Request = PlatformRequest & { readonly raw: IncomingMessage };
interface Reply {
  readonly raw: ServerResponse;
  getHeaders(): OutgoingHttpHeaders;
  hijack(): void;
}
interface Fastify {
  register(plugin: (scope: Fastify) => Promise<void>, options: { prefix: string }): void;
  removeAllContentTypeParsers(): void;
  addContentTypeParser(type: string, parse: () => Promise<void>): void;
  all(path: string, handler: (request: Request, reply: Reply) => void): void;
}

export const fastify: Platform = {
  mount(adapter, path, serve) {
    // The parsers of a plugin are its own, so the application's other routes keep theirs.
    function plugin(scope: Fastify): Promise<void> {
      scope.removeAllContentTypeParsers();
      scope.addContentTypeParser('*', () => Promise.resolve());
      scope.all('/', (request, reply) => {
        // Fastify will not send what its hooks have set, such as security headers.
        for (const [name, value] of Object.entries(reply.getHeaders()))
          if (value !== undefined) reply.raw.setHeader(name, value);
        reply.hijack();
        serve(request, request.raw, reply.raw);
      });
      return Promise.resolve();
    }
    adapter.getInstance<Fastify>().register(plugin, { prefix: path });
  },
};
