import * as z from 'zod';
import { expect } from 'chai';
import { noop } from 'rxjs';
import { record } from 'tesseron-rx';
import { testAgent } from 'tesseron-rx/testing';
import { appWith } from '../support/apps.js';

const NOTE = '[not recorded: a secret]';
const JWT = 'eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJodW50ZXIyIn0.c2lnbmF0dXJl';

async function recorded(input) {
  const [app, lines] = [appWith(noop), []];
  record(app).subscribe((line) => lines.push(line));
  await testAgent(app).call('run', input);
  return JSON.parse(lines[1]).input;
}

describe('a recording', () => {
  it('keeps no value under the name of a secret, in any spelling', async () => {
    const names =
      `password PASSWORD newPassword pass_phrase passwd pwd pass apiKey api_key X-API-Key
      client_secret clientSecret secrets cookie Set-Cookie privateKey aws_secret_access_key id_token
      credentials cardNumber cvv userPin sessionId userPass X-Auth`.split(/\s+/);
    for (const value of ['hunter2', 1234, ['a=b'], { value: 'hunter2' }]) {
      const copy = await recorded(Object.fromEntries(names.map((name) => [name, value])));
      expect(names.filter((name) => copy[name] !== NOTE)).to.be.empty;
    }
    expect(await recorded({ GITHUB_TOKEN: 'ghp_0123456789abc' })).to.deep.equal({
      GITHUB_TOKEN: NOTE,
    });
  });

  it('keeps none in the JSON inside a text, such as the question of requiresConfirmation', async () => {
    const [app, lines] = [
      appWith(noop, { annotations: { requiresConfirmation: true }, input: z.looseObject({}) }),
      [],
    ];
    record(app).subscribe((line) => lines.push(line));
    await testAgent(app, { onElicit: () => ({ action: 'accept' }) }).call('run', {
      pin: 'hunter2',
      tokens: ['hunter2-hunter2'],
      credentials: { user: { key: 'hunter2 } "' } },
      password: { type: 'string', value: 'hunter2' },
      headers: [{ name: 'X-Api-Key', value: 'hunter2' }],
      city: 'Oslo',
    });
    const question = lines.find((line) => line.includes('Run run'));
    expect(question).to.include('Oslo').and.not.include('hunter2');
    expect(lines.join()).not.to.include('hunter2');
  });

  it('keeps none in a list of names and values', async () => {
    const input = { a: [['cookie', 'hunter2']], b: [{ name: 'X-Api-Key', value: 'hunter2' }] };
    expect(await recorded(input)).to.deep.equal({
      a: [['cookie', NOTE]],
      b: [{ name: 'X-Api-Key', value: NOTE }],
    });
  });

  for (const [text, kept] of [
    [`token_${JWT}`, `token_${NOTE}`],
    [`next=%2F%3Fjwt%3D${JWT}&a=1`, `next=%2F%3Fjwt%3D${NOTE}&a=1`],
    [`%22${JWT.replaceAll('.', '%2E')}%22`, `%22${NOTE}%22`],
    ['Bearer 12|abcDEF123 failed', `Bearer ${NOTE} failed`],
    ['h=Bearer%2012%7CabcDEF123&a=1', `h=Bearer%20${NOTE}&a=1`],
    ['Authorization: Basic YTpi', `Authorization: Basic ${NOTE}`],
    ['Cookie: a=b; c=d\nHost: x', `Cookie: ${NOTE}\nHost: x`],
    ['/login?api_key=hunter2&token=abc&a=1', `/login?api_key=${NOTE}&token=${NOTE}&a=1`],
    ['{"password": "hunter 2", "a": 1}', `{"password": "${NOTE}", "a": 1}`],
    ['postgres://ann:hunter2@db/shop', `postgres://ann:${NOTE}@db/shop`],
  ])
    it(`writes ${kept}`, async () => {
      expect(await recorded({ text })).to.deep.equal({ text: kept });
    });

  it('keeps what only looks alike', async () => {
    const input = {
      shipping: 'post',
      secretary: 'Ann',
      passenger: 'Bob',
      author: 'Cy',
      hasPassword: true,
      maxTokens: 400,
      nextPageToken: 'CAESBggDEAEYAQ==',
      text: 'The bearer of bad news forgot the password, at http://localhost:3000/a@b',
    };
    expect(await recorded(input)).to.deep.equal(input);
  });

  it('gets through a text that is full of near misses', async () => {
    for (const unit of ['eyJ', 'bearer ', '://a', 'password']) {
      const text = unit.repeat(100_000);
      expect((await recorded({ text })).text.length).to.be.at.least(text.length);
    }
  });
});
