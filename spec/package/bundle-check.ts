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
    for (const folder of ['panel', 'mcp', 'webmcp', 'node', 'testing', 'redis', 'react'])
      expect(folders).not.to.include(folder);
    expect(chunks[0].moduleIds.filter((id) => /tesseron[\\/]agent/.test(id))).to.be.empty;
  });

  it('gets no client and no tools, unless it uses localClient', async () => {
    const [{ moduleIds }] = await bundle('typical-page.js');
    expect(moduleIds.filter((id) => /dist[\\/](client|tools|recording|store)[\\/]/.test(id))).to.be
      .empty;
  });
});
