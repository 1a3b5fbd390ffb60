import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { build } from 'esbuild';
import { HISTORY_LIMITS } from '../../lib/panel/history.js';
import { scratchDir } from '../support/cleanup.js';
import { pageOpener } from './open-page.js';

declare const shop: any;

const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };

const toggle = (page) => page.getByTitle(/^Inspect/).click();
const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
const rows = (page) => page.getByRole('listbox').getByRole('option');
const detail = (page) => page.getByRole('region', { name: 'Details' });
const shown = (page, text) => detail(page).getByText(text).first().waitFor();
const marblesOf = (row) =>
  row.locator('.marble').evaluateAll((marbles) => marbles.map((marble) => marble.dataset.kind));

async function choose(page, tab, name) {
  await page.getByRole('tab', { name: tab }).click();
  await rows(page)
    .filter({ has: page.getByText(name, { exact: true }) })
    .click();
}

async function run(page, name) {
  await choose(page, 'Actions', name);
  await press(page, 'Run');
}

async function isInView(page, locator) {
  const [part, view] = [await locator.boundingBox(), await detail(page).boundingBox()];
  return part.y >= view.y && part.y + part.height <= view.y + view.height;
}

async function outputOf(page) {
  await detail(page).locator('.outcome [data-kind=succeeded]').waitFor();
  return JSON.parse(await detail(page).locator('.outcome pre').textContent());
}

/** A question takes no answer in its first moment. */
const armed = (page) => page.getByRole('button', { name: 'Accept', disabled: false }).waitFor();

async function type(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

describe('the panel', () => {
  const openPage = pageOpener();

  async function openPanel(options = {}) {
    const page = await openPage(options);
    await toggle(page);
    return page;
  }

  describe('closed', () => {
    it("is a badge with the connection's state", async () => {
      const page = await openPage();
      const textAfter = (script) =>
        page.evaluate(script).then(() => page.locator('.badge').textContent());
      expect(await textAfter('')).to.equal('UnclaimedK7QM-4XCopy');
      expect(await textAfter('shop.claim()')).to.equal('Connected to Claude Code');
      expect(await textAfter('shop.claim({ standby: true })')).to.match(/^Standby: another tab/);
      expect(await textAfter('shop.state$.next({ status: "waiting" })')).to.match(/^Waiting/);
      expect(await textAfter('shop.state$.error("lost")')).to.equal('Disconnected');
      expect(await page.evaluate('shop.faults.splice(0)')).to.deep.equal(['lost']);
      expect(await page.getByRole('dialog').count()).to.equal(0);
    });

    it('copies the claim code on a click', async () => {
      const page = await openPage({ permissions: ['clipboard-read', 'clipboard-write'] });
      await page.getByText('K7QM-4X').click();
      await page.getByText('Copied').waitFor();
      expect(await page.evaluate('navigator.clipboard.readText()')).to.equal('K7QM-4X');
    });

    it('selects the code where there is no clipboard', async () => {
      const page = await openPage();
      await page.evaluate('delete Navigator.prototype.clipboard');
      await page.getByText('K7QM-4X').click();
      await page.getByText('Selected').waitFor();
      expect(await page.evaluate('getSelection().toString()')).to.equal('K7QM-4X');
    });

    it('goes into its parent, and shows the name of an app that has no state$', async () => {
      const page = await openPage();
      await page.evaluate(() => {
        const parent = document.body.appendChild(document.createElement('aside'));
        shop.mountPanel(shop.app, { parent });
      });
      expect(await page.locator('aside .badge').textContent()).to.equal('Shop');
    });
  });

  describe('open', () => {
    it('draws marbles for the calls, earlier ones and live ones, the newest first', async () => {
      const page = await openPage();
      await page.evaluate('shop.call("importOrders", { batches: 2 })');
      await toggle(page);
      await page.evaluate('void shop.call("syncStock")');
      await rows(page).getByText('45%').waitFor();
      expect(await marblesOf(rows(page).first())).to.deep.equal([
        'started',
        'progress',
        'progress',
      ]);
      expect((await marblesOf(rows(page).last())).join(' ')).to.equal(
        'started question answer progress progress succeeded',
      );
      expect(await page.getByRole('button', { name: 'Cancel' }).count()).to.equal(0);
    });

    it("shows the selected call's input, questions, progress, logs, outcome and stack", async () => {
      const page = await openPanel();
      await page.evaluate(
        'shop.call("importOrders", { batches: 2 }).then(() => shop.call("checkOut"))',
      );
      await shown(page, 'Failed The card was declined (-32005)');
      expect(await detail(page).innerText()).to.match(
        /Log, info Charging the card.*"cents": 2400/s,
      );
      await detail(page).getByText('Stack').click();
      expect(await detail(page).innerText()).to.match(/at .*chargeCard/);
      await rows(page).last().click();
      expect(await detail(page).innerText()).to.match(
        /Succeeded.*by Claude Code.*"batches": 2.*Import 2 batches\?.*"accept".*50% Batch 1/s,
      );
    });

    it('lists the actions as agents see them, while they come and go', async () => {
      const page = await openPanel();
      await choose(page, 'Actions', 'search');
      await detail(page).getByText('The tool that agents see').click();
      const tool = JSON.parse(await detail(page).locator('pre').innerText());
      expect(tool).to.deep.include({ name: 'search', annotations: { readOnlyHint: true } });

      await page.evaluate(`shop.late = shop.app.register(
        shop.action({ name: 'forAdmins', allow: () => true, handler: () => 1 }),
        shop.action({ name: 'late', handler: () => 1 })), 0`);
      await rows(page).getByText('late', { exact: true }).click();
      expect(await page.getByText('forAdmins').count()).to.equal(0);
      await page.evaluate('shop.late.unsubscribe()');
      await page.getByText('late', { exact: true }).first().waitFor({ state: 'detached' });
    });

    it('lists the resources, and reads one, or a template', async () => {
      const page = await openPanel();
      await choose(page, 'Resources', 'cart');
      await shown(page, 'tesseron://shop/cart');
      await press(page, 'Read');
      expect(await outputOf(page)).to.deep.equal([{ sku: 'mug', quantity: 2 }]);

      await choose(page, 'Resources', 'order');
      await page.getByLabel('URI').fill('order://7');
      await press(page, 'Read');
      await shown(page, 'No resource has this URI');
      await page.getByLabel('URI').fill(' orders://7 ');
      await press(page, 'Read');
      expect(await outputOf(page)).to.deep.equal({ id: '7' });
    });

    it('shows a read while it is pending, and a live value as it changes', async () => {
      const page = await openPanel();
      await page.evaluate(() => {
        shop.slow$ = new shop.rxjs.Subject();
        shop.live$ = new shop.rxjs.BehaviorSubject(1);
        shop.app.register(
          shop.resource({ name: 'slow', read: () => shop.slow$ }),
          shop.resource({ name: 'live', source: shop.live$ }),
        );
        return shop.call('checkOut');
      });
      await choose(page, 'Resources', 'slow');
      await press(page, 'Read');
      await shown(page, 'Reading…');
      expect(await detail(page).innerText()).not.to.include('declined');
      await page.evaluate('shop.slow$.next("late")');
      expect(await outputOf(page)).to.equal('late');

      await page.getByRole('option', { name: 'live' }).click();
      expect(await outputOf(page)).to.equal(1);
      await page.evaluate('shop.live$.next(4711)');
      await shown(page, '4711');
      await toggle(page);
      expect(await page.evaluate('shop.live$.observed')).to.be.false;
    });

    it("puts a long call's outcome first, and wraps its stack", async () => {
      const page = await openPanel();
      await page.evaluate(() => {
        const handler = (_, ctx) => {
          for (let percent = 1; percent <= 30; percent++) ctx.progress({ percent });
          throw new Error(`Broken ${'at length '.repeat(12)}`);
        };
        shop.app.register(shop.action({ name: 'long', handler }));
        return shop.call('long');
      });
      await shown(page, 'Broken');
      expect(await isInView(page, detail(page).getByText('Stack'))).to.be.true;
      await detail(page).getByText('Stack').click();
      expect(
        await detail(page)
          .locator('.outcome pre')
          .evaluate((pre) => pre.scrollWidth <= pre.clientWidth),
      ).to.be.true;
    });

    it("shows a WebMCP agent's call", async () => {
      const page = await openPanel();
      await page.evaluate(async () => {
        await new Promise((published) => shop.publish(shop.app).subscribe(published));
        const { modelContext } = document as any;
        const tool = (await modelContext.getTools()).find(({ name }) => name === 'search');
        const input = { query: 'mug' };
        await modelContext.executeTool(
          tool,
          typeof tool.inputSchema === 'string' ? JSON.stringify(input) : input,
        );
      });
      expect(await outputOf(page)).to.deep.equal([{ sku: 'mug', matches: 'mug' }]);
    });

    it('changes the tab on Left and Right from anywhere but a field', async () => {
      const page = await openPanel();
      const selected = () => page.getByRole('tab', { selected: true }).textContent();
      await choose(page, 'Actions', 'search');
      await page.getByLabel('query').press('ArrowRight');
      expect(await selected()).to.equal('Actions');
      await page.getByRole('listbox').press('ArrowRight');
      expect(await selected()).to.equal('Resources');
    });

    it('saves what it holds as a recording, and clears it', async () => {
      const page = await openPanel();
      await page.evaluate(
        'shop.lines = []; shop.record(shop.app).subscribe((l) => shop.lines.push(l)), 0',
      );
      await page.evaluate('Promise.all([shop.call("importOrders"), shop.call("checkOut")])');
      const [download] = await Promise.all([
        page.waitForEvent('download'),
        press(page, 'Save recording'),
      ]);
      expect(download.suggestedFilename()).to.equal('shop-recording.jsonl');
      const lines = await page.evaluate('shop.lines');
      expect(lines).to.have.length(12);
      expect(readFileSync(await download.path(), 'utf8')).to.equal(`${lines.join('\n')}\n`);

      await press(page, 'Clear');
      await page.getByText('No calls yet').waitFor();
    });
  });

  describe('running an action', () => {
    it('takes its input from a form, which says what is wrong and keeps what was typed', async () => {
      const page = await openPanel();
      await choose(page, 'Actions', 'addProduct');
      await page.getByLabel('name').fill('007');
      await page.getByLabel('price').fill('1,5');
      await page.getByLabel('size').selectOption('large');
      await page.getByLabel('blue').check();
      await page.getByLabel('supplier').fill('{ id: 3 }');
      await press(page, 'Run');
      expect(await detail(page).innerText()).to.match(/Type a number.*This is not JSON/s);

      await page.keyboard.press('ControlOrMeta+a');
      await page.keyboard.type('1.5');
      await page.getByLabel('supplier').fill('{ "id": 3 }');
      await press(page, 'Run');
      expect(await outputOf(page)).to.deep.equal({
        name: '007',
        price: 1.5,
        size: 'large',
        colours: ['blue'],
        listed: true,
        supplier: { id: 3 },
      });
      await page.getByRole('tab', { name: 'Actions' }).click();
      expect(await page.getByLabel('name').inputValue()).to.equal('007');
    });

    it('answers a form, which stays through other calls and until the answer fits', async () => {
      const page = await openPanel();
      await run(page, 'refund');
      await page.getByLabel('reason').selectOption('late');
      await page.getByLabel('amount').fill('9');
      await page.evaluate('shop.call("checkOut")');
      await Promise.all([rows(page).getByText('checkOut').waitFor(), armed(page)]);
      await type(page, '9', 'Enter');
      await shown(page, /does not fit: amount: .*50/);
      await type(page, 'Backspace', 'Enter');
      expect(await outputOf(page)).to.deep.equal({ amount: 9, reason: 'late' });
    });

    for (const [label, action] of Object.entries({ Decline: 'decline', Dismiss: 'cancel' }))
      it(`answers ${action} on ${label}`, async () => {
        const page = await openPanel();
        await run(page, 'refund');
        await press(page, label);
        expect(await outputOf(page)).to.equal(null);
        await shown(page, `"action": "${action}"`);
      });

    async function runAskingTwice(page, fields) {
      await page.evaluate((fields) => {
        const jsonSchema = {
          type: 'object',
          properties: Object.fromEntries(fields.map((name) => [name, { type: 'string' }])),
        };
        const handler = async (_, ctx) => [
          !!(await ctx.elicit('First?', { jsonSchema })),
          await ctx.confirm('Second?'),
        ];
        shop.app.register(shop.action({ name: 'twice', handler }));
      }, fields);
      await run(page, 'twice');
      await armed(page);
    }

    it('takes neither the rest of a double click nor a held key for the next answer', async () => {
      const page = await openPanel();
      await runAskingTwice(page, []);
      await press(page, 'Accept');
      await shown(page, 'Second?');
      const accept = page
        .getByRole('group', { name: 'Question' })
        .filter({ hasText: 'Second?' })
        .getByText('Accept');
      await accept.click({ force: true });
      await armed(page);
      await accept.evaluate((button) =>
        button.dispatchEvent(
          new MouseEvent('click', { detail: 2, bubbles: true, cancelable: true }),
        ),
      );
      await page.getByRole('listbox').focus();
      await page.keyboard.down('Enter');
      await accept.focus();
      await page.keyboard.down('Enter');
      await page.keyboard.up('Enter');
      await press(page, 'Decline');
      expect(await outputOf(page)).to.deep.equal([true, false]);
    });

    it('brings a follow-up question into view on a small phone', async () => {
      const page = await openPanel({ ...PHONE, viewport: { width: 320, height: 568 } });
      await runAskingTwice(page, [...'abcdefg']);
      await press(page, 'Accept');
      const question = page.getByRole('group', { name: 'Question' }).filter({ hasText: 'Second?' });
      await question.waitFor();
      expect(await isInView(page, question)).to.be.true;
    });

    it('replies as the model, or refuses', async () => {
      const page = await openPanel();
      await run(page, 'suggestTags');
      await page.getByLabel('Reply as the model').fill('["kitchen"]');
      await press(page, 'Reply');
      expect(await outputOf(page)).to.deep.equal(['kitchen']);
      await run(page, 'suggestTags');
      await press(page, 'Refuse');
      await shown(page, 'Failed The request was refused in the panel');
    });

    it('cancels it, and withdraws its question', async () => {
      const page = await openPanel();
      await run(page, 'refund');
      await page.getByLabel('amount').waitFor();
      await press(page, 'Cancel');
      await rows(page).getByText('cancelled').waitFor();
      expect(await detail(page).getByRole('button').count()).to.equal(0);
    });

    it('ends the call, and leaves nothing behind, when the panel is unsubscribed', async () => {
      const page = await openPanel();
      await run(page, 'syncStock');
      const after = await page.evaluate(() => {
        const outcomes = [];
        shop.app.events$.subscribe((event) => outcomes.push(event.outcome));
        shop.panel.unsubscribe();
        return [outcomes, shop.state$.observed, document.querySelector('tesseron-panel')];
      });
      expect(after).to.deep.equal([['closed'], false, null]);
    });
  });

  it('works by keyboard alone, and keeps its keys from the page', async () => {
    const page = await openPage();
    await type(page, 'Tab');
    await page.evaluate(
      'shop.keys = []; addEventListener("keydown", (e) => shop.keys.push(e.key))',
    );
    await type(page, 'Enter', 'ArrowLeft', 'ArrowLeft');
    await type(page, 'Tab', 'Tab', 'Tab', 'Tab', 'End', 'Home', 'ArrowDown', 'ArrowDown');
    await type(page, 'Tab', 'Delete', '2', 'Enter');
    await armed(page);
    await type(page, 'Tab', 'Tab', 'Tab', 'Enter');
    expect(await outputOf(page)).to.equal(2);
    expect(await page.locator('[role=listbox]:focus').count()).to.equal(1);

    await type(page, 'Escape');
    expect(await page.getByRole('dialog').count()).to.equal(0);
    expect(await page.locator('.badge :focus').getAttribute('aria-expanded')).to.equal('false');
    expect(await page.evaluate('shop.keys')).to.deep.equal([]);
  });

  it("shows an app's and an agent's text as text", async () => {
    const markup = '<img src=x onerror=alert(1)></pre><b>';
    const page = await openPanel();
    await page.evaluate((text) => {
      const field = { title: text, description: text, oneOf: [{ const: 'a', title: text }] };
      const input = { type: 'object', properties: { [text]: field } };
      shop.app.register(
        shop.resource({ name: 'odd', description: text, source: shop.rxjs.NEVER }),
        shop.action({
          name: 'odd',
          description: text,
          input,
          async handler(_, ctx) {
            ctx.log(text, { meta: { [text]: text } });
            ctx.progress({ message: text });
            await ctx.elicit(text, { jsonSchema: input });
            throw new Error(text);
          },
        }),
      );
      shop.claim({ agent: { id: 'odd', name: text } });
      return shop.call(text);
    }, markup);

    async function expectText(count) {
      const text = await page.locator('.inspector').textContent();
      expect(text.split(markup).length - 1).to.be.at.least(count);
      expect(await page.locator('img').count()).to.equal(0);
    }
    await rows(page).getByText(markup).waitFor();
    await choose(page, 'Resources', 'odd');
    await expectText(2);
    await choose(page, 'Actions', 'odd');
    await expectText(5);
    await press(page, 'Run');
    await page.getByRole('button', { name: 'Accept' }).waitFor();
    await expectText(9);
    await press(page, 'Accept');
    await shown(page, `Failed ${markup}`);
    expect(await page.locator('.badge').textContent()).to.equal(`Connected to ${markup}`);
  });

  describe('under load', () => {
    it('keeps a bounded history of 10,000 calls, and draws few of them', async () => {
      const page = await openPanel();
      await run(page, 'syncStock');
      await page.evaluate(async () => {
        shop.rowsDrawn = 0;
        const list = document
          .querySelector('tesseron-panel')
          .shadowRoot.querySelector('[role=listbox]');
        new MutationObserver((changes) => {
          for (const { addedNodes } of changes) shop.rowsDrawn += addedNodes.length;
        }).observe(list, { childList: true });
        for (let burst = 0; burst < 10; burst++) {
          for (let n = 0; n < 1000; n++)
            shop.call('addProduct', { name: `${burst}.${n}`, price: 1 });
          await new Promise(requestAnimationFrame);
        }
        await shop.call('checkOut');
      });
      await rows(page).getByText('checkOut').waitFor();
      expect(await rows(page).count()).to.equal(HISTORY_LIMITS.calls);
      expect(await page.evaluate('shop.rowsDrawn')).to.be.at.most(11 * HISTORY_LIMITS.calls);
      await press(page, 'Cancel');
      await shown(page, 'Cancelled by the agent');
      await rows(page).nth(1).click();
      await shown(page, '"9.999"');

      const distant = rows(page).nth(150);
      expect(await marblesOf(distant)).to.deep.equal([]);
      await distant.scrollIntoViewIfNeeded();
      await distant.locator('.marble[data-kind=succeeded]').waitFor();
    });

    it('sets no timer while it is closed or idle, and one for a burst of calls', async () => {
      const page = await openPage();
      await page.evaluate(`shop.timers = 0;
        for (const name of ['setTimeout', 'setInterval', 'requestAnimationFrame']) {
          const original = window[name];
          window[name] = (...given) => (shop.timers++, original(...given));
        }`);
      const burst = 'for (let n = 0; n < 50; n++) shop.call("checkOut"); shop.timers';
      expect(await page.evaluate(burst)).to.equal(0);
      await toggle(page);
      expect(await page.evaluate(burst)).to.equal(1);
      await rows(page).nth(99).waitFor();
      await toggle(page);
      expect(await page.evaluate(burst)).to.equal(1);
    });
  });

  describe('in looks', () => {
    const folder = () => process.env.SCREENSHOTS ?? scratchDir();

    async function busyPanel(options) {
      const page = await openPanel({ deviceScaleFactor: 2, ...options });
      await page.evaluate(async () => {
        shop.claim();
        await shop.call('addProduct', { name: 'Mug', price: 12 });
        await Promise.all(['m', 'mu', 'mug'].map((query) => shop.call('search', { query })));
        await shop.call('checkOut');
        await shop.call('importOrders', { batches: 4 });
        await shop.call('addProduct', { name: 'Bowl', price: 9 });
        void shop.call('syncStock');
      });
      await rows(page).getByText('45%').waitFor();
      await rows(page).filter({ hasText: 'importOrders' }).click();
      return page;
    }

    it('follows light and dark', async () => {
      const page = await busyPanel({ viewport: { width: 884, height: 520 } });
      const paper = () =>
        page.getByRole('dialog').evaluate((one) => getComputedStyle(one).backgroundColor);
      expect(await paper()).to.equal('rgb(255, 255, 255)');
      await page.screenshot({ path: join(folder(), 'panel.png') });
      await page.emulateMedia({ colorScheme: 'dark' });
      expect(await paper()).to.equal('rgb(27, 29, 35)');
    });

    it("takes none of the page's styles, but those for its parts", async () => {
      const page = await openPanel();
      await page.evaluate(() => {
        const sheet = new CSSStyleSheet();
        sheet.replaceSync(`* { text-transform: uppercase !important; transform: scale(2) }
          html, body { transform: none }
          tesseron-panel::part(badge), tesseron-panel::part(inspector) { right: auto; left: 12px }`);
        document.adoptedStyleSheets = [sheet];
      });
      expect(await page.getByRole('dialog').boundingBox()).to.include({ x: 12, width: 860 });
      expect(await page.locator('.badge').boundingBox()).to.include({ x: 12 });
      expect(await page.getByRole('heading').innerText()).to.equal('Shop');
    });

    it("fits a phone's width", async () => {
      const page = await busyPanel(PHONE);
      await page.evaluate('shop.claim({ standby: true, agent: { name: "x".repeat(300) } })');
      for (const tab of ['Calls', 'Actions', 'Resources']) {
        await page.getByRole('tab', { name: tab }).tap();
        const parts = page.locator(
          '.badge, .inspector, button, textarea, pre:visible, [role=option]',
        );
        const outside = await parts.evaluateAll((all) =>
          all
            .map((one) => one.getBoundingClientRect())
            .filter((box) => box.left < 0 || box.right > 360),
        );
        expect(outside, tab).to.deep.equal([]);
      }
    });
  });

  it('is absent from a bundle that does not import it', async () => {
    async function hasPanel(...entries) {
      const contents = entries.map((entry) => `export * from '${entry}';`).join('');
      const stdin = { contents, resolveDir: '.' };
      const { outputFiles } = await build({ stdin, bundle: true, format: 'esm', write: false });
      return outputFiles[0].text.includes('tesseron-panel');
    }
    expect(await hasPanel('./lib/index.ts', './lib/browser/index.ts')).to.be.false;
    expect(await hasPanel('./lib/panel/index.ts')).to.be.true;
  });
});
