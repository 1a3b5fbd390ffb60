import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import type { Platform } from './platform.js';

interface Express {
  post(path: string, middleware: typeof hideBody): void;
}

const hiddenHeaders = new WeakMap<IncomingMessage, IncomingHttpHeaders>();

/** No route can opt out of Express's parsers, but they all skip a request that names no length. */
function hideBody(req: IncomingMessage, _: ServerResponse, next: () => void): void {
  const hidden: IncomingHttpHeaders = {};
  for (const name of ['content-length', 'transfer-encoding'].filter((key) => key in req.headers)) {
    hidden[name] = req.headers[name];
    delete req.headers[name];
  }
  hiddenHeaders.set(req, hidden);
  next();
}

export const express: Platform = {
  prepare: (adapter, path) => void adapter.getInstance<Express>().post(path, hideBody),
  mount: (adapter, path, serve) =>
    void adapter.all(path, (req: IncomingMessage, res: ServerResponse) => {
      Object.assign(req.headers, hiddenHeaders.get(req));
      serve(req, req, res);
    }),
};
