import { expect } from 'chai';
import { bundle } from './bundle.js';

describe('a page that imports all of tesseron-rx and tesseron-rx/browser', () => {
  let chunks;
  before(async () => (chunks = await bundle('page.js')));

  it('bundles with no Node imports', () => {
    const [ours, peers] = chunks;
    expect([chunks.length, ours.imports, peers.imports]).to.deep.equal([2, [peers.fileName], []]);
    expect(ours.exports).to.include.members(['createApp', 'connect']);
  });

  it('gets no panel, no MCP and nothing that only an agent needs', () => {
    const folders = chunks[0].moduleIds.map((id) => /[\\/]dist[\\/](\w+)[\\/]/.exec(id)?.[1]);
    expect(folders).to.include('core');
    for (const folder of ['panel', 'mcp', 'webmcp', 'tools', 'agent', 'node', 'testing'])
      expect(folders).not.to.include(folder);
  });
});
