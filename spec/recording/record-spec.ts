import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { concatMap, count, from, timer } from 'rxjs';
import { action, createApp, record, resource, TesseronError } from 'tesseron-rx';
import * as kit from 'tesseron-rx/testing';
import { recordedEntry } from '../../lib/recording/to-recording.js';
import { appOf, appWith, boom, marbles, nested } from '../support/apps.js';
import { owned } from '../support/cleanup.js';

const { testAgent, marbleSession, invoke } = kit;

function recording(app, options?) {
  const lines: string[] = [];
  owned(record(app, options).subscribe((line) => lines.push(line)));
  return { lines, entries: () => lines.slice(1).map((line) => JSON.parse(line)) };
}

/** How a recording holds a value. */
const held = (input, maxChars?) =>
  (recordedEntry({ at: 0, appId: 'test', type: 'started', input } as any, maxChars) as any).input;

describe('record', () => {
  it('starts with a line that names the format and its version', () => {
    const { lines } = recording(createApp({ id: 'test', name: 'Test' }));
    expect(lines).to.eql(['{"format":"tesseron-rx-recording","version":1}']);
  });

  // A stored format: fields may be added, but this file is never written again.
  it('still writes all that the stored recording of version 1 holds', () => {
    const handlers = {
      ship: ({ orders }, ctx) =>
        from(orders).pipe(
          concatMap(() => timer(150)),
          ctx.trackProgress((_, index) => ({ percent: (index + 1) * 50 })),
          count(),
        ),
      refund: (_, ctx) => (
        ctx.log('Paid by card', { meta: { order: 7 } }),
        ctx.confirm$('Refund it?')
      ),
      describe: (_, ctx) => ctx.sample$('Describe order 7', { maxTokens: 50 }),
      track: boom,
    };
    const app = createApp({ id: 'orders', name: 'Orders' });
    for (const [name, handler] of Object.entries<any>(handlers))
      app.register(action({ name, handler }));
    app.register(resource({ name: 'open', read: () => [8] }));
    const { lines } = recording(app);
    marbles(({ hot }) => {
      const agent$ = hot('a 199ms b 2999ms c 7999ms d 3999ms e 399ms f 2m g 199ms h 99ms i', {
        a: invoke('ship', { orders: [7, 8] }, { id: 'a' }),
        b: kit.read('open', { id: 'b' }),
        c: invoke('refund', { order: 7 }, { id: 'c' }),
        d: kit.accept(),
        e: invoke('describe', {}, { id: 'e' }),
        f: kit.sampled('Two teas'),
        g: invoke('ship', { orders: [9, 10] }, { id: 'g' }),
        h: kit.cancel({ id: 'g' }),
        i: invoke('track', {}, { id: 'i' }),
      });
      marbleSession(app, agent$, { principal: { id: 'ada', scopes: ['orders'] } }).subscribe();
    });
    const stored = readFileSync('spec/recording/recording-v1.jsonl', 'utf8').trimEnd().split('\n');
    const parse = (line) => JSON.parse(line, (key, value) => (key === 'stack' ? undefined : value));
    expect(lines).to.have.length(stored.length);
    stored.forEach((line, index) => expect(parse(lines[index])).to.deep.include(parse(line)));
  });

  it('holds only the id and the scopes of a principal', async () => {
    const app = appWith(() => 1);
    const { entries } = recording(app);
    await testAgent(app, { principal: { id: 'ada', scopes: ['a'], key: 'k' } as any }).call('run');
    expect(entries()[0].principal).to.eql({ id: 'ada', scopes: ['a'] });
  });

  it("holds a thrown error's stack and causes, but not its request", async () => {
    const cause = Object.assign(new Error('401'), { config: { headers: { 'x-key': 'hunter2' } } });
    const app = appWith(() => Promise.reject(new TypeError('No orders', { cause })));
    const { lines, entries } = recording(app);
    await testAgent(app).call('run').catch(String);
    const { error, thrown } = entries().at(-1);
    expect(error).to.eql({ name: 'TesseronError', code: -32005, message: 'No orders' });
    expect(thrown).to.nested.include({ name: 'TypeError', 'cause.message': '401' });
    expect(thrown.stack).to.include('record-spec.ts');
    expect(lines.join()).not.to.include('hunter2');
  });

  it("holds a TesseronError's message as the agent saw it, even an empty one", async () => {
    const app = appWith(() => Promise.reject(new TesseronError(1, '')));
    const { entries } = recording(app);
    await testAgent(app).call('run').catch(String);
    expect(entries().at(-1).error).to.eql({ name: 'TesseronError', code: 1, message: '' });
  });

  it("hides the tokens and codes in an app's own values", () => {
    for (const value of [
      { headers: { Authorization: 'hunter' } },
      { headers: [['authorization', 'Bearer hunter2']] },
      { claimCode: 'hunter', resumeToken: 'hunter', access_token: 'hunter' },
      { id: 'ada', token: 'hunter2-hunter2' },
      'sent Authorization: Bearer hunter',
      'refused bearer hunter-2.',
      JSON.stringify({ resumeToken: 'hunter' }),
      'https://example.com/?access_token=hunter&page=2',
      'eyJhbGciOiJub25lIn0.hunter.',
    ])
      expect(JSON.stringify(held(value)))
        .to.include('a secret')
        .and.not.include('hunter');
  });

  it('leaves alone what only looks like a secret', () => {
    const value = ['The bearer of bad news', { token: 'ETH' }, { claimCode: { type: 'string' } }];
    expect(held(value)).to.eql(value);
  });

  it('notes each value that JSON cannot carry, and keeps the rest', () => {
    const shared = { n: 1 };
    const value = {
      big: 10n,
      nan: NaN,
      map: new Map([[1, 2]]),
      bytes: new Uint8Array(2),
      run: boom,
      get getter() {
        return boom();
      },
      date: new Date(0),
      twice: [shared, shared, undefined],
    };
    expect(held(Object.assign(value, { self: value }))).to.eql({
      big: '[not recorded: the BigInt 10]',
      nan: '[not recorded: NaN]',
      map: '[not recorded: a value of type Map]',
      bytes: '[not recorded: a value of type Uint8Array]',
      run: '[not recorded: a function]',
      getter: '[not recorded: reading it threw]',
      date: '1970-01-01T00:00:00.000Z',
      twice: [shared, shared, null],
      self: '[not recorded: a cycle]',
    });
    expect(JSON.stringify(held(nested(5000)))).to.include('nested too deep');
  });

  it('notes the bytes of a read, and goes on', async () => {
    const app = appOf(resource({ name: 'logo', read: () => new Uint8Array(3) }));
    const { entries } = recording(app);
    await testAgent(app).read('logo');
    await testAgent(app).read('none').catch(String);
    expect(entries().map(({ value, error }) => value ?? error.code)).to.eql([
      '[not recorded: 3 bytes]',
      -32003,
    ]);
  });

  it('cuts a field that is too long, such as objects that all point at each other', () => {
    expect(held('x'.repeat(1500), 1000)).to.match(
      /^x{900,1000}\[not recorded: \d+ more characters\]$/,
    );
    expect(held(Array(1000).fill(1), 1000).at(-1)).to.match(/^\[not recorded: \d+ more items\]$/);
    const graph = Array.from({ length: 30 }, () => ({}));
    for (const node of graph) Object.assign(node, graph);
    expect(JSON.stringify(held(graph))).to.include('more fields');
  });

  it('writes no character that a reader could take for the end of a line', async () => {
    const text = '\n\r\u0085\u2028\u2029';
    const app = appWith(() => text);
    const { lines, entries } = recording(app);
    await testAgent(app).call('run');
    expect(lines.join()).not.to.match(new RegExp(`[${text}]`));
    expect(entries().at(-1).output).to.equal(text);
  });

  describe('redact', () => {
    it("changes or drops entries, and never the app's own values", async () => {
      const app = appWith((input, ctx) => (ctx.log('noise'), input.password));
      const redact = (entry) => {
        if (entry.type === 'started') delete entry.input.password;
        return entry.type === 'log' ? undefined : { ...entry, output: undefined };
      };
      const { lines, entries } = recording(app, { redact });
      expect(await testAgent(app).call('run', { password: 'hunter2' })).to.equal('hunter2');
      expect(entries().map(({ type }) => type)).to.eql(['started', 'settled']);
      expect(lines.join()).not.to.include('hunter2');
    });

    for (const [what, fault] of Object.entries({
      throws: boom,
      'gives a Promise': async (entry) => entry,
    }))
      it(`leaves the entry out if it ${what}, tells onError, and goes on`, async () => {
        const app = appWith(() => 1);
        const redact = (entry) => (entry.type === 'started' ? fault(entry) : entry);
        const { entries } = recording(app, { redact });
        await testAgent(app).call('run');
        expect(entries().map(({ type }) => type)).to.eql(['settled']);
        expect(app.errors.join()).to.match(/^Error: A started entry was left out of the recording/);
      });
  });
});
