import { expect } from 'chai';
import { uriMatcher } from '../../../lib/core/resources/uri-template.js';

describe('a URI template', () => {
  for (const [template, uri, params] of [
    ['orders://{id}', 'orders://a%20b%2Fc', { id: 'a b/c' }],
    ['orders://{id}', 'orders://a/b', undefined],
    ['orders://{id}', 'orders://%', undefined],
    ['orders://{id}', `orders://${'a'.repeat(9000)}`, undefined],
    ['a.b://{x}-{y}/{name}.json', 'a.b://1-2-3/v1.2.json', { x: '1', y: '2-3', name: 'v1.2' }],
    ['a.b://{x}', 'axb://1', undefined],
    ['files:///{+path}', 'files:///a/b.txt', { path: 'a/b.txt' }],
    ['find://all{?q,n}', 'find://all?n=2&other=1', { n: '2' }],
    ['find://{kind}{?q}', 'find://books', { kind: 'books' }],
    ['https://Bücher.example:443/{id}', 'https://xn--bcher-kva.example/A', { id: 'A' }],
    ['https://Bücher.example:443/{id}', 'https://Bücher.example:443/A', { id: 'A' }],
    ['file:///docs/{name}', 'file:///docs/.%09.%2Fother', undefined],
  ] as const) {
    it(`${template} reads ${uri.slice(0, 30)}`, () =>
      expect(uriMatcher(template)(uri)).to.deep.equal(params));
  }

  it('is refused if it has more than one reading, or an unknown form', () => {
    for (const template of ['a://{x}{y}', 'a://{+x}/{y}'])
      expect(() => uriMatcher(template)).to.throw('not clear where');
    for (const template of ['a://{#x}', 'a://{x', 'a://{}'])
      expect(() => uriMatcher(template)).to.throw('may hold');
  });
});

describe("a template's variable", () => {
  it('never holds a .. segment, however that is written', () => {
    for (const template of ['file:///docs/{name}', 'file:///docs/{+name}'])
      for (const name of '.. ../../other ..%2F..%2Fother %2e%2E%2fother a/../b a%2F.. ..%5Cother %252e%252e%252fother'.split(
        ' ',
      ))
        expect(uriMatcher(template)(`file:///docs/${name}`), name).to.be.undefined;
    expect(uriMatcher('docs://find{?in}')('docs://find?in=..%2Fother')).to.be.undefined;
  });

  it('may hold dots that lead nowhere', () => {
    for (const name of ['a..b', '..a', '...', 'v1.2'])
      expect(uriMatcher('file:///docs/{name}')(`file:///docs/${name}`)).to.deep.equal({ name });
  });
});
