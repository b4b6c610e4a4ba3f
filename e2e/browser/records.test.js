// Git and GitHub, Memory, and the history.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { after, test } from 'node:test';

import { output } from '../harness.js';
import { Workstation } from './harness.js';
import { seedShop } from './shop.js';

const MARKUP = '<img src=x onerror=alert(1)>';
const item = (number, title, fields) => ({
  number, title, state: 'open', user: { login: 'grace' }, updated_at: new Date().toISOString(), html_url: `https://github.com/acme/storefront/issues/${number}`, ...fields,
});
const OPEN = {
  pulls: [item(41, 'Cache the product list', { body: 'Halves the time to first byte.', head: { ref: 'cache', repo: { id: 1 } }, base: { ref: 'main', repo: { id: 1 } } })],
  issues: [item(42, `Checkout hangs ${MARKUP}`, { body: 'Only with an empty cart.', labels: ['bug'] }), item(40, 'Support euros', { labels: ['enhancement'] })],
};
const github = http.createServer((request, response) => {
  response.setHeader('Content-Type', 'application/json').end(JSON.stringify(request.url.includes('/pulls') ? OPEN.pulls : OPEN.issues));
});
after(() => github.close());

let shop;
const gate = Workstation.forTests(async () => {
  await once(github.listen(0, '127.0.0.1'), 'listening');
  // The server reads these when it starts. The browser must have no request under way then.
  await gate.expecting(/ERR_/, () => gate.page.goto('about:blank'));
  await gate.stop();
  Object.assign(gate.env, { GATE_GITHUB_TOKEN: 'a-token', GATE_GITHUB_API_URL: `http://127.0.0.1:${github.address().port}` });
  await gate.start();
  shop = await seedShop(gate);
});
const follow = (name, within = '#content') => gate.page.locator(within).getByRole('link', { name }).first().click();

test('a sync shows the commits, and where the checkout differs from them', async () => {
  gate.write('storefront/test/checkout.test.js', "import { checkout } from '../src/checkout.js';\n\ncheckout();\n");
  shop.git('add', '--all');
  shop.git('commit', `--message=Test the checkout ${MARKUP}`);
  gate.write(`storefront/${MARKUP}.txt`, '');
  await gate.visit(shop.page('git'));
  await gate.sees('Dirty', '#checkout');
  await gate.press('Sync commits');
  await gate.sees(`Test the checkout ${MARKUP}`);
  await gate.sees(`${MARKUP}.txt`);
  await gate.sees('Model discount codes');
  await gate.audit('git');
  fs.rmSync(`${shop.path}/${MARKUP}.txt`);
});

test('GitHub is synced, and one of its issues becomes a local one', async () => {
  shop.git('remote', 'add', 'origin', 'https://github.com/acme/storefront.git');
  await follow('Pull requests');
  await gate.press('Sync GitHub');
  await gate.page.getByText('Cache the product list').click();
  await gate.sees('Halves the time');
  await gate.audit('git-pulls');
  await follow('GitHub issues');
  await gate.sees(MARKUP);
  await gate.audit('git-issues');
  await follow('Checkout hangs');
  await gate.sees('Only with an empty cart.');
  await gate.audit('git-issue');
  await gate.press('Make local', '.topbar');
  await gate.page.waitForURL(shop.page('issues/1'));
  await gate.sees('Bug', '#facts');
});

test('Memory is refreshed and searched, and its graph is clicked through', async () => {
  await gate.visit(shop.page('memory'));
  await gate.sees('HEAD has moved');
  await gate.press('Refresh');
  await gate.page.getByText('HEAD has moved').waitFor({ state: 'detached' });
  await gate.page.getByLabel('Search the code').fill('cart total');
  await gate.sees('cart.js', '#results');
  await gate.audit('memory-search');
  await gate.visit(shop.page('memory/explore?node=src/cart.js'));
  await gate.audit('memory-explore');
  await follow(/checkout\.js imports it/, '#neighbourhood');
  await gate.sees('checkout.js', '.node.centre');
  await gate.page.goBack();
  await gate.sees('cart.js', '.node.centre');
});

test('Memory gives impact, answers, paths, structure and capsules', async () => {
  await gate.visit(shop.page('memory/impact?q=src/money.js'));
  assert.match(await gate.page.locator('.card', { hasText: 'test/checkout.test.js' }).innerText(), /^Tests to run[^]*3 hops/);
  await gate.audit('memory-impact');
  await gate.visit(shop.page('memory/ask?q=what+imports+money.js'));
  await gate.sees('src/cart.js', '.statement');
  await gate.audit('memory-ask');
  await gate.visit(shop.page('memory/path?from=checkout.js&to=money.js'));
  await gate.sees('src/cart.js:1 imports src/money.js', '#hops');
  await gate.audit('memory-path');
  await gate.visit(shop.page(`memory/path?from=checkout.js&to=${encodeURIComponent(MARKUP)}`));
  await gate.sees(`There is no node ${MARKUP}`);
  await follow('Structure');
  await gate.sees('cart.js', '.statement');
  await gate.sees('cart.js', '.card:has(progress)');
  await gate.audit('memory-structure');
  const text = 'Round the cart total once, and never each line.';
  gate.cli('call', 'remember', JSON.stringify({ projectId: shop.id, kind: 'decision', text, reason: 'Lines drift by a cent.' }));
  await follow('Capsules');
  await gate.page.getByLabel('Goal').fill('Round the cart total');
  await gate.audit('capsules');
  await gate.press('Compile');
  await gate.page.locator('.excerpt > summary', { has: gate.page.locator('code', { hasText: 'src/cart.js' }) }).click();
  await gate.sees('this.lines.reduce');
  await gate.audit('capsule');
  await gate.page.getByRole('link', { name: text }).click();
  await gate.page.waitForURL('**/knowledge/memories/*');
});

test('the log is told in words and filtered, and a live update does not verify it again', async () => {
  await gate.visit(shop.page('history'));
  await gate.sees('Every hash matched');
  await shop.request('POST', '/issues', { title: `Later ${MARKUP}` });
  await gate.sees(`Later ${MARKUP}`, '#events');
  await gate.sees('Not yet checked', '#verification');
  await gate.audit('history');
  await gate.press('Verify');
  await gate.page.getByText('Not yet checked').waitFor({ state: 'detached' });

  await gate.page.getByLabel('Topic').selectOption('review');
  await gate.page.getByText(`Later ${MARKUP}`).waitFor({ state: 'detached' });
  await gate.sees('Small and clear.', '#events');
});

test('the timeline and the review are shown as they were', async () => {
  const { page } = gate;
  await follow('Small and clear.');
  await gate.sees('Approved by', '#review');
  await gate.sees('Planned', '#node-M2\\.1');
  await page.getByText('The diff').click();
  await gate.sees('+export class Discount');
  await gate.audit('history-at');
  await follow('Model discount codes');
  await page.locator('#go-Earlier[href*=node]').waitFor();
  await page.keyboard.press('[');
  await page.getByText('Approved by').waitFor({ state: 'detached' });
  await gate.sees('Pending', '#review');
  await page.getByRole('slider').fill('1');
  await gate.sees('There were no steps yet.');
  assert.equal(new URL(page.url()).searchParams.get('event'), '1');
});

test('pages of the log neither repeat nor miss an event', async () => {
  const { headSequence } = await shop.request('GET', '/verification');
  const seen = [];
  for (let cursor = String(headSequence); cursor;) {
    const page = await shop.request('GET', `/history?detail=true&limit=7&cursor=${cursor}`);
    seen.push(...page.items.map((entry) => entry.sequence));
    cursor = page.nextCursor;
  }
  assert.deepEqual(seen, Array.from({ length: headSequence }, (_, index) => headSequence - index));
});

test('each past state is what a replay gives', async () => {
  const { items } = await shop.request('GET', '/history?step=M1.2');
  for (const { sequence } of [items[1], items.at(-1), items[0]]) {
    const { state } = gate.cli('replay', '--project', `${shop.id}`, '--until', `${sequence}`);
    assert.deepEqual((await shop.request('GET', `/history/${sequence}`)).status, state);
  }
});

test('cost and time are plotted for each step', async () => {
  await follow('Cost and time');
  const costs = gate.page.locator('.card', { hasText: 'Cost per step' }).locator('.plot > a');
  await costs.first().waitFor();
  assert.match((await costs.allInnerTexts()).join(), /^M1\.2\s+Apply a discount[^,]*\$0\.18$/);
  assert.equal(await gate.page.locator('.card', { hasText: 'Time per step' }).locator('.plot > a').count(), 3);
  await gate.audit('history-costs');
});

test('an event that was changed in the store fails the next verification', async () => {
  const tamper = `import sqlite3, sys
store = sqlite3.connect(sys.argv[1], isolation_level=None)
store.execute("DROP TRIGGER events_guard_update")
store.execute("UPDATE events SET actor_id = 'reviewer:eve' WHERE chain = 1 AND sequence = 2")`;
  output('python3', ['-c', tamper, `${gate.root}/data/store/gate.db`]);
  await gate.visit(shop.page('history'));
  await gate.press('Verify');
  await gate.sees('The log fails verification');
  await gate.sees('chain 1, sequence 2', '#verification');
});
