import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { firstValueFrom, fromEvent } from 'rxjs';
import { testAgent } from 'tesseron-rx/testing';
import { appOf } from '../support/apps.js';
import { afterTest, owned } from '../support/cleanup.js';
import { blocksOf, docFiles, importDoc, PAGES } from '../support/doc-code.js';
import { anchorsOf } from '../support/markdown.js';

for (const path of docFiles.filter((path) => path.endsWith('.spec.ts')))
  await importDoc(path.replace(/\.ts$/, ''));

describe('the docs', () => {
  it('hold only JSON that parses', () => {
    for (const block of PAGES.flatMap((page) => blocksOf(page, 'json')))
      expect(JSON.parse(block)).to.be.an('object');
  });

  it('name only scripts, source files, pages and headings that exist', () => {
    const { scripts } = JSON.parse(readFileSync('package.json', 'utf8'));
    for (const page of PAGES) {
      const text = readFileSync(page, 'utf8');
      for (const [, script] of text.matchAll(/npm run ([\w:]+)/g))
        expect(scripts, page).to.have.property(script);
      for (const [, file] of text.matchAll(/`(\w+\/[\w/-]+\.ts)`/g))
        expect([file, `lib/${file}`].some(existsSync), file).to.be.true;
      for (const [link, file, heading] of text.matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]+))?\)/g)) {
        const target = readFileSync(file ? join(dirname(page), file) : page, 'utf8');
        if (heading) expect(anchorsOf(target), link).to.include(heading);
      }
    }
  });

  it('have an example of the context that works', async () => {
    const { archive, tag } = await importDoc('context/archive');
    const agent = testAgent(appOf(archive, tag), {
      onElicit: () => ({ action: 'accept' }),
      onSample: () => '["a"]',
    });
    expect([
      await agent.call('archive', { ids: [1, 2] }),
      await agent.call('tag', { text: '' }),
    ]).to.deep.equal([2, ['a']]);
  });

  it('have validators that work', async () => {
    for (const shout of (await importDoc('schemas/validators')).actions) {
      expect(await testAgent(appOf(shout)).call('shout', { text: 'a' })).to.equal('A');
    }
  });

  it('have a transport that works', async () => {
    const { port1, port2 } = new MessageChannel();
    afterTest(() => port2.close());
    owned((await importDoc('apps/over-a-port')).serveOn(port1, appOf()));
    const { data }: any = await firstValueFrom(fromEvent(port2, 'message'));
    expect(JSON.parse(data).method).to.equal('tesseron/hello');
  });
});
