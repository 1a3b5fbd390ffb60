import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';

/** Stands in for a backend that takes backups. It counts the todos, and keeps nothing. */
export function api(request: IncomingMessage, response: ServerResponse): void {
  const reply = (status: number, body: object): void =>
    void response
      .writeHead(status, { 'content-type': 'application/json' })
      .end(JSON.stringify(body));

  json(request).then(
    (todos) =>
      Array.isArray(todos) && todos.length > 0
        ? reply(200, { saved: todos.length })
        : reply(422, { message: 'There is nothing to back up' }),
    () => reply(400, { message: 'A backup must be JSON' }),
  );
}
