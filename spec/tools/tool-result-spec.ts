import { isSpecType } from '@modelcontextprotocol/server';
import { expect } from 'chai';
import fc from 'fast-check';
import { Notes } from '../../lib/tools/results/notes.js';
import { toToolError, toToolResult } from '../../lib/tools/results/tool-result.js';
import { dataUrl, gif, jpeg, png, webp } from './images.js';

const text = (text) => ({ type: 'text', text });
const image = (mimeType, bytes) => ({ type: 'image', mimeType, data: bytes.toString('base64') });
const [PNG_URL, PNG] = [dataUrl('image/png', png()), image('image/png', png())];
function ignoring(paths) {
  const notes = new Notes();
  notes.addIgnored(paths);
  return { notes: notes.texts };
}
const partsOf = (output) => toToolResult(output).content;

describe('toToolResult', () => {
  it('gives an object as text and as structure', () => {
    expect(toToolResult({ n: 1 })).to.deep.equal({
      content: [text('{"n":1}')],
      structuredContent: { n: 1 },
    });
  });

  it('wraps what would parse as JSON that is no object', () => {
    for (const result of [7, [1], null, false, '42', ' true', '[1]', '"quoted"']) {
      expect(toToolResult(result)).to.deep.equal({
        content: [text(typeof result === 'string' ? result : JSON.stringify(result))],
        structuredContent: { result },
      });
    }
    expect(toToolResult(undefined).structuredContent).to.deep.equal({ result: null });
  });

  it('leaves any other string plain', () => {
    for (const output of ['Done', '007', '3 items', '{"a":1}', 'data: 1, 2', 'data:a,b'])
      expect(toToolResult(output)).to.deep.equal({ content: [text(output)] });
  });

  it('sends no blank text', () => {
    expect(toToolResult('')).to.deep.equal({
      content: [text('""')],
      structuredContent: { result: '' },
    });
    expect(partsOf(' \n')).to.deep.equal([text('" \\n"')]);
  });

  it('goes by what Dates and toJSON objects become', () => {
    expect(toToolResult(new Date(0))).to.deep.equal({
      content: [text('1970-01-01T00:00:00.000Z')],
    });
    expect(toToolResult({ toJSON: () => [1] }).structuredContent).to.deep.equal({ result: [1] });
    expect(toToolResult({ at: new Date(0) }).structuredContent).to.deep.equal({
      at: '1970-01-01T00:00:00.000Z',
    });
    expect(partsOf({ chart: { toJSON: () => PNG_URL } })[1]).to.deep.equal(PNG);
  });

  it('keeps a key named __proto__', () => {
    const output = JSON.parse(`{"__proto__":{"chart":"${PNG_URL}"}}`);
    expect(partsOf(output)).to.deep.equal([text('{"__proto__":{"chart":"[image 1]"}}'), PNG]);
  });

  it('mends half an emoji, in values and in keys', () => {
    const half = '😀'.slice(0, 1);
    expect(partsOf(`😀${half}`)).to.deep.equal([text('😀\uFFFD')]);
    expect(toToolResult({ [half]: ['😀'.slice(1)] })).to.deep.equal({
      content: [text('{"\uFFFD":["\uFFFD"]}')],
      structuredContent: { '\uFFFD': ['\uFFFD'] },
    });
    expect(toToolError(new Error(half)).content).to.deep.equal([text('\uFFFD')]);
  });

  it('names ignored arguments in the text, and in the structure that may replace it', () => {
    const note = "These arguments are not in the tool's schema, and were ignored: limt, a.b";
    const options = ignoring(['limt', 'a.b']);
    expect(toToolResult({ n: 1 }, options)).to.deep.equal({
      content: [text('{"n":1}'), text(note)],
      structuredContent: { n: 1, 'tesseron/note': note },
    });
    expect(toToolResult(PNG_URL, options).content).to.deep.equal([PNG, text(note)]);
    expect(toToolError(new Error('No'), options).content).to.deep.equal([text('No'), text(note)]);
  });

  it('names only the first of very many ignored arguments', () => {
    const [, note] = toToolResult(1, ignoring(Array(500).fill('x'.repeat(1000)))).content;
    expect(note.text).to.match(/and 480 more$/);
    expect(note.text).to.have.length.below(2500);
  });

  it('drops the structure, and then the result, as a message fills up', () => {
    expect(toToolResult({ text: 'x'.repeat(8e6) })).to.have.keys('content');
    expect(partsOf('é'.repeat(4.3e6))[0].text).to.include('the limit is 8 MiB');
    expect(partsOf({ text: '"'.repeat(4e6) })[0].text).to.include('as text, is too large');
  });

  it('gives, for any JSON, a result that MCP and Gemini CLI take', () => {
    fc.assert(
      fc.property(fc.jsonValue(), fc.boolean(), (value, hasImage) => {
        const result = toToolResult(hasImage ? [value, PNG_URL] : value);
        expect(isSpecType.CallToolResult(result)).to.be.true;
        expect(result.content[0].text).to.match(/\S/);
        if (!result.structuredContent && typeof value !== 'string')
          expect(JSON.parse(result.content[0].text)).to.be.an('object');
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  describe('with data URLs', () => {
    it('makes images of PNG, JPEG, GIF and WebP', () => {
      for (const [type, bytes] of Object.entries({ png, jpeg, gif, webp })) {
        expect(toToolResult(dataUrl(`image/${type}`, bytes()))).to.deep.equal({
          content: [image(`image/${type}`, bytes())],
        });
      }
    });

    it('finds them at any depth, sends each once, and gives no structure', () => {
      const rows = [{ a: [PNG_URL] }, { b: dataUrl('image/gif', gif()), c: PNG_URL }];
      expect(toToolResult({ rows })).to.deep.equal({
        content: [
          text('{"rows":[{"a":["[image 1]"]},{"b":"[image 2]","c":"[image 1]"}]}'),
          PNG,
          image('image/gif', gif()),
        ],
      });
    });

    it('wraps a list of images in its text, since it can have no structure', () => {
      expect(toToolResult([PNG_URL])).to.deep.equal({
        content: [text('{"result":["[image 1]"]}'), PNG],
      });
    });

    it('reads them however they are spelled', () => {
      const bytes = Buffer.concat([png(), Buffer.from([0xfb, 0xff, 0xfe, 1])]);
      const base64 = bytes.toString('base64');
      for (const url of [
        `DATA:Image/PNG;name=a.png;BASE64,${base64}`,
        `data:image/png;base64,${base64.replace(/.{10}/g, '$&\r\n')}\n`,
        `data:image/png;base64,${encodeURIComponent(base64)}`,
        `data:image/png;base64,${bytes.toString('base64url')}`,
        `data:image/png,${bytes.toString('hex').replace(/../g, '%$&')}`,
      ])
        expect(partsOf(url), url).to.deep.equal([image('image/png', bytes)]);
    });

    it('gives an image the type of its bytes', () => {
      for (const said of ['image/png', 'image/jpg', 'image/bmp'])
        expect(partsOf(dataUrl(said, jpeg()))).to.deep.equal([image('image/jpeg', jpeg())]);
      const svg = '<svg width="1" height="1"></svg>';
      expect(partsOf(dataUrl('image/png', svg))[0].resource.mimeType).to.equal('image/svg+xml');
    });

    it('leaves out an image that would be refused, and says why', () => {
      expect(partsOf(dataUrl('image/png', png(8000, 8000)))[0].type).to.equal('image');
      for (const [url, reason] of [
        ['data:image/png;base64,', 'it has no data'],
        ['data:image/png;base64,@@', 'its base64 is broken'],
        ['data:image/png;base64,AAAA', 'its bytes are not an image'],
        [dataUrl('image/png', png(8001, 1)), '8001 by 1 pixels'],
        [dataUrl('image/png', png(1, 8001)), '1 by 8001 pixels'],
        [dataUrl('image/png', png(1, 0)), '1 by 0 pixels'],
      ]) {
        const { content, structuredContent } = toToolResult({ url });
        expect(content).to.have.length(1);
        expect(structuredContent.url).to.include('[image/png left out: ').and.include(reason);
      }
    });

    it('leaves out an image of any format that is cut off', () => {
      for (const [type, bytes] of Object.entries({
        png: png(),
        jpeg: jpeg(),
        gif: gif(),
        webp: Buffer.concat([webp(), Buffer.alloc(2)]),
      })) {
        if (type === 'webp') bytes.writeUInt32LE(24, 4);
        expect(partsOf(dataUrl(`image/${type}`, bytes.subarray(0, -1)))[0].text, type).to.include(
          'it is cut off',
        );
      }
    });

    it('makes audio and resources of the rest', () => {
      const resource = (n, fields) => ({
        type: 'resource',
        resource: { uri: `attachment://${n}`, ...fields },
      });
      expect(
        toToolResult({
          sound: dataUrl('audio/wav', 'RIFF'),
          drawing: 'data:image/svg+xml;utf8,<svg>%C3%A9 é 100%</svg>',
          report: dataUrl('application/pdf', '%PDF'),
          latin: 'data:text/plain;charset=latin1,%E9',
        }),
      ).to.deep.equal({
        content: [
          text(
            '{"sound":"[audio 1]","drawing":"[resource 2]","report":"[resource 3]","latin":"[resource 4]"}',
          ),
          { type: 'audio', mimeType: 'audio/wav', data: 'UklGRg==' },
          resource(2, { mimeType: 'image/svg+xml', text: '<svg>é é 100%</svg>' }),
          resource(3, { mimeType: 'application/pdf', blob: 'JVBERg==' }),
          resource(4, { mimeType: 'text/plain', blob: '6Q==' }),
        ],
      });
    });

    it('carries a large image byte for byte', () => {
      const bytes = Buffer.concat([png(), Buffer.alloc(1e6, 'añ€')]);
      expect(partsOf(dataUrl('image/png', bytes))).to.deep.equal([image('image/png', bytes)]);
    });
  });
});
