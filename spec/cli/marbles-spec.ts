import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { draw } from '../../lib/cli/drawing/draw.js';
import { widthOf } from '../../lib/cli/text-width.js';
import { readRecording } from '../../lib/cli/recording/read-recording.js';
import { blocksOf } from '../support/doc-code.js';
import { AWKWARD } from './recorded/shop.js';
import { terminal } from './terminal.js';

const STORED = 'spec/recording/recording-v1.jsonl';
const HEADER = '{"format":"tesseron-rx-recording","version":1}';

const entry = (at, invocationId, type, fields = {}) =>
  JSON.stringify({ at, appId: 'shop', actionName: 'ship', invocationId, type, ...fields });
const succeeded = { outcome: 'succeeded', output: 1 };

describe('marbles', () => {
  const { home, start, run } = terminal();
  const stored = readFileSync(STORED, 'utf8');
  let warnings;

  function saved(content) {
    const file = join(home(), 'saved.jsonl');
    writeFileSync(file, Array.isArray(content) ? [HEADER, ...content].join('\n') : content);
    return file;
  }
  function picture(content, width = 80) {
    warnings = [];
    const recording = readRecording(saved(content), (warning) => warnings.push(warning));
    return [...draw(recording, width)].join('\n').replace(/\p{Cc}\[\d+m/gu, '');
  }
  const lanes = (...args: [any, number?]) =>
    picture(...args)
      .split('\n\n')[0]
      .split('\n');

  it('draws the stored recording as the manual shows it', async () => {
    const { code, stdout, stderr } = await start(['marbles', STORED], { env: { COLUMNS: '80' } })
      .done;
    expect([code, stderr]).to.eql([0, '']);
    expect(stdout).to.include(blocksOf('docs/recordings.md', 'text')[0].replaceAll('\r', ''));
  });

  it('puts overlapping calls on one axis, to scale', () => {
    const [, , first, second] = lanes([
      entry(0, 'a', 'started'),
      entry(200, 'b', 'started'),
      entry(400, 'a', 'settled', succeeded),
      entry(800, 'b', 'settled', succeeded),
    ]);
    const [a0, a1, b0, b1] = [first, second].flatMap((lane) =>
      [...'○✓'].map((at) => lane.indexOf(at)),
    );
    expect(b1 - a0).to.be.above(60);
    expect(b0 - a0).to.be.closeTo((b1 - a0) / 4, 1);
    expect(a1 - a0).to.be.closeTo((b1 - a0) / 2, 1);
  });

  it('shortens a long silence, but not a slow, steady call', () => {
    const steady = (from, id) => [
      entry(from, id, 'started'),
      ...[2000, 4000, 6000].map((ms) => entry(from + ms, id, 'progress')),
      entry(from + 8000, id, 'settled', succeeded),
    ];
    const [labels, ruler, ...calls] = lanes([...steady(0, 'a'), ...steady(3_600_000, 'b')]);
    expect(ruler.match(/≈/g)).to.have.length(1);
    expect(labels).to.include('1h00m');
    for (const lane of calls) expect(lane).to.match(/○(─{5,}•){3}─{5,}✓$/);
  });

  it('keeps apart the calls of apps that use the same ids, and marks an unfinished one', () => {
    const [, , first, second] = lanes([
      entry(0, 'a', 'started'),
      entry(0, 'a', 'started', { appId: 'todo' }),
      entry(0, 'a', 'settled', succeeded),
    ]);
    expect([first, second]).to.eql(['1 shop.ship  ○✓', '2 todo.ship  ○›']);
  });

  it('shows a long row of progress reports by its ends', () => {
    const reports = Array.from({ length: 100 }, (_, n) =>
      entry(n, 'a', 'progress', { percent: n }),
    );
    expect(picture([entry(0, 'a', 'started'), ...reports])).to.match(/• 1%\n +⋮ 97 more\n.*• 99%$/);
  });

  it("fits any width, draws each call's outcome, and lets no text drive the terminal", () => {
    const text = fc.constantFrom(
      AWKWARD,
      '漢字'.repeat(60),
      '😀'.repeat(60),
      'да нет '.repeat(40),
      'x',
      '',
    );
    const pause = fc.oneof(fc.nat(3), fc.nat(2000), fc.integer({ min: -1e6, max: 1e10 }));
    const calls = fc.array(fc.tuple(text, pause, pause), { minLength: 1, maxLength: 40 });
    const property = fc.property(calls, fc.integer({ min: 20, max: 200 }), (given, width) => {
      let at = 0;
      const lines = given.flatMap(([name, before, during], id) => [
        entry((at += before), `${id}`, 'started', { actionName: name, agent: { id: '', name } }),
        entry(at, `${id}`, 'log', { level: 'info', message: name }),
        entry((at += during), `${id}`, 'settled', { outcome: 'succeeded', output: name }),
      ]);
      const drawn = picture(lines, width).split('\n');
      expect(Math.max(...drawn.map(widthOf))).to.be.at.most(width);
      expect(drawn.join('')).not.to.match(/[\p{Cc}\u202e\u2028]/u);
      for (const lane of drawn.slice(2, 2 + given.length)) expect(lane).to.match(/✓$/);
    });
    fc.assert(property, { seed: 1, numRuns: 60 });
  });

  it('draws 100,000 calls that are all open at once', function () {
    this.timeout(120_000);
    const ids = Array.from({ length: 100_000 }, (_, id) => id);
    const [, , ...drawn] = lanes([
      ...ids.map((id) => entry(id, `${id}`, 'started')),
      ...ids.map((id) => entry(ids.length + id, `${id}`, 'settled', succeeded)),
    ]);
    expect(drawn).to.have.length(ids.length);
    expect(drawn.filter((lane) => !/○─+✓$/.test(lane) || lane.length > 80)).to.eql([]);
  });

  it('reads a file that was saved on Windows, with blank lines', () => {
    expect(picture(`\uFEFF\r\n${stored.replaceAll('\n', '\r\n \r\n')}`)).to.equal(picture(stored));
  });

  it('reads a file whose last line is cut off anywhere, and says so', () => {
    const last = Buffer.from(entry(0, 'z', 'log', { message: '漢"}', meta: {} }));
    const whole = picture(stored);
    for (let length = 1; length < last.length; length++) {
      expect(picture(Buffer.concat([Buffer.from(stored), last.subarray(0, length)]))).to.equal(
        whole,
      );
      expect(warnings.join()).to.match(/line \d+: the last line is cut off/);
    }
  });

  it('reads a file with CR line ends, in a code fence, or saved as one JSON array', () => {
    const items = stored
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const array = JSON.stringify(items, null, 2);
    for (const content of [
      stored.replaceAll('\n', '\r'),
      `\`\`\`jsonl\n${stored}\`\`\`\n`,
      JSON.stringify(items),
      `\uFEFF~~~ json\r\n${array.replaceAll('\n', '\r\n')}\r\n~~~`,
    ])
      expect(picture(content)).to.equal(picture(stored));
  });

  it('says which details it cannot use, and which calls are missing or not whole', () => {
    picture([
      HEADER.replace('}', ',"droppedCalls":3}'),
      entry(0, 'a', 'started', { incomplete: 'no room' }),
      entry(1, 'a', 'progress', { percent: 'n/a', message: null }),
      entry(2, 'a', 'settled', { outcome: 'failed', error: { code: 'E', message: 'No' } }),
    ]);
    expect(warnings.map((warning) => warning.replace(/.*jsonl, /, ''))).to.eql([
      'line 2: 3 earlier calls were not kept, and the others may depend on what those did',
      'line 3: this call is not whole: no room',
      'line 4: percent is not valid, and was left out',
      'line 5: error.code is not valid, and was left out',
    ]);
  });

  it('reads recordings that were joined', () => {
    expect(lanes(stored + stored).length - 2).to.equal(2 * (lanes(stored).length - 2));
  });

  const started = entry(0, 'a', 'started');
  for (const [what, content, cause] of [
    ['an empty file', '', 'line 1: the file is empty'],
    ['other JSON', '\n{"name":"x"}', 'line 2: this is not a recording'],
    [
      'UTF-16',
      Buffer.from(`\uFEFF${HEADER}`, 'utf16le'),
      'line 1: this is not a recording, which is UTF-8',
    ],
    ['a newer version', HEADER.replace('1', '2'), 'line 1: this recording is of version 2'],
    ['a broken line', [started.slice(0, 30), started], 'line 2: this is not JSON'],
    ['a whole last line that is broken', [started.replace(/}$/, ',}')], 'line 2: this is not JSON'],
    ['a last line of prose', [started, 'The end'], 'line 3: this is not JSON'],
    [
      'an entry with no time',
      [entry('now', 'a', 'log')],
      'line 2: this is not an entry: at must be',
    ],
    [
      'indented JSON',
      JSON.stringify(JSON.parse(HEADER), null, 2),
      'line 1: this JSON spans several lines',
    ],
    ['a broken array', `[${HEADER},`, 'starts as a JSON array, but is not valid JSON'],
    ['an unknown type', [started, entry(0, 'a', 'dance')], 'line 3: this is not an entry: type'],
  ] as const)
    it(`names the line of ${what}`, () => expect(() => picture(content)).to.throw(cause));

  it('exits with 1 if there is no file, and says so if there is no call', async () => {
    const [missing, empty] = await Promise.all([run('marbles', 'none'), run('marbles', saved([]))]);
    expect(missing).to.include({ code: 1 }).and.have.property('stderr').include('Cannot read none');
    expect(empty).to.eql({
      code: 0,
      stdout: '',
      stderr: 'The recording holds no calls or reads.\n',
    });
  });
});
