import { chmodSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { NEVER } from 'rxjs';
import * as z from 'zod';
import { readArguments } from '../../lib/cli/call/call-input.js';
import { appWith, failureOf, request } from '../support/apps.js';
import { instancesIn } from '../support/mcp-clients.js';
import { described, scriptedHost } from '../support/scripted-host.js';
import { terminal } from './terminal.js';

const input = z.object({
  text: z.string().optional(),
  count: z.int().optional(),
  done: z.boolean().optional(),
  tags: z.array(z.string()).optional(),
  ids: z.array(z.int()).optional(),
  address: z.object({ zip: z.string(), floor: z.int().optional() }).optional(),
  'a.b': z.int().optional(),
  labels: z.record(z.string(), z.int()).optional(),
});

describe("call's key=value arguments", () => {
  const read = async (...args) =>
    (await readArguments(args))(z.toJSONSchema(input, { io: 'input' }));

  for (const [args, expected] of [
    [['text=007', 'count=7', 'done=TRUE'], { text: '007', count: 7, done: true }],
    [['text=a=b c '], { text: 'a=b c ' }],
    [['text='], { text: '' }],
    [['text={"a":1}'], { text: '{"a":1}' }],
    [[' TEXT =true', 'Count= -3'], { text: 'true', count: -3 }],
    [['tags=1'], { tags: ['1'] }],
    [['ids=1', 'ids=2', 'ids=[3,4]'], { ids: [1, 2, 3, 4] }],
    [['address.zip=01234', 'address.floor=2'], { address: { zip: '01234', floor: 2 } }],
    [['address={"zip":"1"}'], { address: { zip: '1' } }],
    [['a.b=1', 'labels.Any=2'], { 'a.b': 1, labels: { Any: 2 } }],
    [['{"text":"a=b"}'], { text: 'a=b' }],
    [
      ['{"text":"\\" 9007199254740993","count":9007199254740991,"n":0.10000000000000001}'],
      { text: '" 9007199254740993', count: 9007199254740991, n: 0.1 },
    ],
    [[], {}],
  ] as const)
    it(`reads ${JSON.stringify(args)}`, async () => expect(await read(...args)).to.eql(expected));

  for (const [args, cause] of [
    [['txet=a'], 'There is no field "txet". The app offers: text, count'],
    [['address.town=a'], 'There is no field "town"'],
    [['text=a', 'text=b'], 'text is given twice'],
    [['address={}', 'address.zip=1'], 'address.zip is part of address'],
    [['text=Buy', 'milk'], '"milk" is not key=value'],
    [['-', 'text=a'], '"-" is not key=value'],
    [['count=9007199254740993'], 'cannot be held exactly'],
    [['{"ids":[1,-9007199254740993]}'], '9007199254740993 cannot be held exactly'],
  ] as const)
    it(`refuses ${JSON.stringify(args)}`, async () =>
      expect((await failureOf(read(...args))).message).to.include(cause));

  it('takes any field as text for an action with no schema, and __proto__ as a field', async () => {
    const inputFor = await readArguments(['n=1', '__proto__.x=2']);
    expect(JSON.stringify(inputFor({ type: 'object' }))).to.equal(
      '{"n":"1","__proto__":{"x":"2"}}',
    );
  });
});

describe('call', () => {
  const { home, host, start, run, inTerminal } = terminal();
  const echo = () => appWith((given) => given, { input });
  function piping(bytes) {
    const call = start(['call', 'test', 'run', '-']);
    call.child.stdin.on('error', () => {}).end(bytes);
    return call.done;
  }

  it("types fields by the action's schema", async () => {
    await host(echo());
    expect(await run('call', 'test', 'run', 'text=007', 'count=7')).to.include({
      code: 0,
      stdout: '{"text":"007","count":7}\n',
    });
  });

  it('reads JSON on stdin, as Windows saves it too', async () => {
    await host(echo());
    expect(await piping('\uFEFF{\r\n"text": "é"\r\n}\r\n')).to.include({
      stdout: '{"text":"é"}\n',
    });
  });

  it('refuses stdin that is empty, not UTF-8 or too large, before it looks for the app', async () => {
    const results = await Promise.all(
      ['', Buffer.from('{"text":"é"}', 'latin1'), Buffer.alloc(2 ** 24 + 1, ' ')].map(piping),
    );
    for (const [index, cause] of ['one JSON value', 'not UTF-8', 'limits.frameBytes'].entries())
      expect(results[index]).to.include({ code: 1 }).and.have.property('stderr').include(cause);
  });

  it('goes on when its stderr is closed', async () => {
    await host(appWith((_, ctx) => (ctx.log('one'), ctx.log('two'), 7)));
    const call = start(['call', 'test', 'run']);
    call.child.stderr.destroy();
    expect(await call.done).to.include({ code: 0, stdout: '7\n' });
  });

  describe('--record', () => {
    const typesIn = (file) =>
      readFileSync(file, 'utf8')
        .split('\n')
        .map((line) => line && (JSON.parse(line).type ?? 'header'));

    const stored = readFileSync('spec/recording/recording-v1.jsonl', 'utf8');

    for (const [what, before] of Object.entries({
      'an earlier run': stored,
      'a run whose last line a crash cut off': stored.slice(0, -20),
      'a run with no last line end': stored.trimEnd(),
      'a run as Windows saves it': `\uFEFF${stored.replaceAll('\n', '\r\n')}`,
      'half a header': stored.slice(0, 12),
    }))
      it(`adds to ${what}, and the whole can be read`, async () => {
        const file = join(home(), 'call.jsonl');
        writeFileSync(file, before);
        await host(appWith(() => 'the new output'));
        await run('call', 'test', 'run', '--record', file);
        expect(readFileSync(file, 'utf8').startsWith(before)).to.be.true;
        const { code, stdout } = await run('marbles', file);
        expect([code, stdout.includes('the new output')]).to.eql([0, true]);
      });

    it('refuses a file that is no recording, and leaves it as it is', async () => {
      const file = join(home(), 'notes.txt');
      for (const content of ['My notes\n', stored.replace('"version":1', '"version":2')]) {
        writeFileSync(file, content, { mode: 0o644 });
        const { code, stderr } = await run('gateway', '--record', file);
        expect([code, readFileSync(file, 'utf8')]).to.eql([1, content]);
        expect(stderr).to.match(/(is not a recording|is newer).*left as it is/);
      }
    });

    it('makes the file one that only its owner reads, and that holds no secret', async () => {
      const file = join(home(), 'call.jsonl');
      writeFileSync(file, '');
      chmodSync(file, 0o644);
      const { manifest } = await host(appWith((_, ctx) => ctx.log('hello')));
      const { code, resumeToken } = manifest().hostMintedClaim;
      await run('call', 'test', 'run', '--record', file);
      expect(typesIn(file)).to.eql(['header', 'started', 'log', 'settled', '']);
      expect(readFileSync(file, 'utf8')).not.to.include(code).and.not.include(resumeToken);
      if (process.platform !== 'win32') expect(statSync(file).mode & 0o777).to.equal(0o600);
    });

    it('has written every line so far when the command is killed', async () => {
      const file = join(home(), 'call.jsonl');
      await host(appWith((_, ctx) => (ctx.log('hello'), NEVER)));
      const call = start(['call', 'test', 'run', '--record', file]);
      await call.shows('hello');
      call.child.kill('SIGKILL');
      await call.done;
      expect(typesIn(file)).to.eql(['header', 'started', 'log', '']);
    });

    it('calls nothing if the file cannot be written', async () => {
      let calls = 0;
      await host(appWith(() => calls++));
      for (const file of [join(home(), 'no/file'), '-']) {
        const { code, stderr } = await run('call', 'test', 'run', '--record', file);
        expect([code, calls]).to.eql([1, 0]);
        expect(stderr).to.include('Cannot record to');
      }
    });
  });

  it("asks a raw form by JSON Schema's rules, and shows the titles of choices", async () => {
    const properties = {
      icon: { type: 'string', maxLength: 1 },
      code: { type: 'string', pattern: '^[A-Z]+$' },
      serial: { type: 'integer' },
      size: {
        type: 'string',
        oneOf: [
          { const: 's', title: 'Small' },
          { const: 'l', title: 'Large' },
        ],
      },
    };
    const jsonSchema = { type: 'object', properties, required: Object.keys(properties) };
    await host(appWith((_, ctx) => ctx.elicit('Which?', { jsonSchema })));
    const call = inTerminal(['call', 'test', 'run'], { NO_COLOR: '1' });
    for (const [prompt, keys] of [
      ['icon', '😀\r'],
      ['code', 'a\r'],
      ['pattern', '\x7fA\r'],
      ['serial', '9007199254740993\r'],
      ['held exactly', '\x7f\r'],
      ['Large', '\x1b[B\r'],
    ]) {
      await call.shows(prompt);
      call.child.stdin.write(keys);
    }
    expect(await call.prints('\n')).to.equal(
      '{"icon":"😀","code":"A","serial":900719925474099,"size":"l"}\n',
    );
  });

  it("asks another host's multiple choice until enough is picked", async () => {
    const accept = await scriptedHost(instancesIn(home()));
    const call = inTerminal(['call', 'scripted', 'run'], { NO_COLOR: '1' });
    const app = await accept();
    await app.greet({ actions: [described('run')] });
    const { invocationId } = (await app.nextInvoke()).params;
    const items = {
      anyOf: [
        { const: 'b', title: 'Bow' },
        { const: 'c', title: 'Card' },
      ],
    };
    const extras = { type: 'array', items, minItems: 1 };
    const schema = { type: 'object', properties: { extras }, required: ['extras'] };
    app.send(request('q', 'elicitation/request', { invocationId, question: 'Which?', schema }));
    await call.shows('Card');
    call.child.stdin.write('\r');
    await call.shows('too few');
    call.child.stdin.write('\x1b[B \r');
    const { result } = await app.find(({ id }) => id === 'q');
    expect(result).to.eql({ action: 'accept', value: { extras: ['c'] } });
  });
});
