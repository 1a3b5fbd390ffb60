export const isAppId = (id: unknown): boolean =>
  typeof id === 'string' &&
  /^[a-z][a-z0-9_]*$/.test(id) &&
  !['tesseron', 'mcp', 'system'].includes(id);
