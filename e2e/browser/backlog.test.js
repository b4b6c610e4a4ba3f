// Issues, notes, features and plans, and the inbox and the overview that gather them.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workstation } from './harness.js';
import { Project, timeline } from './project.js';
import { seedShop } from './shop.js';

const MARKUP = '<img src=x onerror=alert(1)>';
const GIFT_CARDS = timeline([
  ['M1', 'Gift cards'],
  ['M1.1', 'Store card balances', { gates: [['test', 'Unit tests pass']], description: 'A balance is in whole cents.' }],
  ['M1.2', `Pay with a card ${MARKUP}`, { after: ['M1.1'] }],
]);

let shop;
const gate = Workstation.forTests(async () => {
  shop = await seedShop(gate);
  shop.agent('draft', `await plan\ncat <<'END'\n${JSON.stringify(GIFT_CARDS)}\nEND`);
});
const follow = (name, within = '#content') => gate.page.locator(within).getByRole('link', { name }).first().click();
const keys = async () => (await shop.request('GET', '/status')).steps.map((step) => step.key);

test('an issue is added, dragged to another column, and closed from its page', async () => {
  const { page } = gate;
  await gate.visit(shop.page('issues'));
  await gate.sees('No issues yet');
  await page.keyboard.press('c');
  await page.getByLabel('Title', { exact: true }).fill(`Totals are off by a cent ${MARKUP}`);
  await page.getByLabel('Description').fill(`The cart rounds **each line**.\n\n${MARKUP}`);
  await page.locator('#new-issue select').selectOption('bug');
  await gate.press('Add the issue');
  await gate.sees(MARKUP, '#column-open');
  await page.dragAndDrop('#issue-1', '#column-in_progress');
  await gate.sees(MARKUP, '#column-in_progress');

  await follow('Totals are off');
  await gate.sees(MARKUP, '.markdown');
  await gate.audit('issue');
  await gate.press('Move to Closed');
  await gate.sees('Closed', '#facts dl');
  assert.equal((await shop.request('GET', '/issues/1')).status, 'closed');
});

test('a column shows a page of its issues with their true count, and a filter looks past it', async () => {
  const titles = ['Export refunds too', 'Keep the cart after logging in', 'Show prices with tax'];
  for (let index = 0; index < 53; index += 1) {
    await shop.request('POST', '/issues', { title: index ? titles[index % 3] : 'The oldest wish', kind: ['feature', 'bug', 'task'][index % 3] });
  }
  await shop.request('PATCH', '/issues/54', { status: 'in_progress' });
  await gate.visit(shop.page('issues'));
  assert.equal(await gate.page.locator('#column-open .issue-card').count(), 50);
  assert.equal(await gate.page.locator('#column-open h2 .count').innerText(), '52');
  await follow('Next page', '#column-open');
  await gate.sees('The oldest wish');
  await gate.audit('issues');
  await gate.page.getByLabel('Filter the issues').fill('oldest');
  await gate.page.locator('#column-open h2 .count').getByText('1', { exact: true }).waitFor();
  await gate.sees('The oldest wish');
});

test('notes are found by tag', async () => {
  await shop.request('POST', '/notes', { body: 'Staging is reset on Mondays.', tags: ['ops'] });
  await gate.visit(shop.page('notes'));
  await gate.page.getByLabel('Note', { exact: true }).fill(`Money is always in cents. ${MARKUP}`);
  await gate.page.getByLabel('Tags').fill('money, decision');
  await gate.press('Add the note');
  await gate.sees(MARKUP, '#note-2');
  await gate.audit('notes');
  await follow('decision');
  await gate.page.locator('#note-1').waitFor({ state: 'detached' });
  await gate.sees(MARKUP, '#note-2');
});

test('a feature is planned with visible progress, and the plan says what it would change', async () => {
  const { page } = gate;
  await gate.visit(shop.page('features'));
  await gate.press('Add a feature');
  await page.getByLabel('Title', { exact: true }).fill('Gift cards');
  await page.getByLabel('Intent').fill('Take a gift card off the cart total at checkout.');
  await gate.press('Add the feature');
  await page.getByLabel('Model').fill('large');
  await gate.press('Plan');
  await gate.sees('is planning');
  await gate.audit('feature');
  shop.release('plan');
  await page.waitForURL('**/plans/*');
  await gate.sees('M4.2', '.changes');
  await gate.sees(MARKUP, '.changes');
  await gate.sees('(large)', '#facts');
  await gate.audit('plan');
  for (const tab of ['Impact', 'Context', 'Grounding']) {
    await follow(tab, '#content .tabs');
    await page.locator('.tabs [aria-current]', { hasText: tab }).waitFor();
    await gate.sees('src/cart.js', '#content');
    await gate.audit(`plan-${tab.toLowerCase()}`);
  }
  await gate.press('Accept');
  await gate.sees('Accepted', '#facts');
  assert.ok((await keys()).includes('M4.2'));
});

test('the inbox gathers every project, and each item has its action', async () => {
  const { page } = gate;
  gate.write('storefront/src/cart.js', 'export class Cart {}\n');
  shop.git('commit', '--all', '--message=Start the cart again');
  const other = await new Project(gate, 'docs-site').connect();
  other.agent('M1.1', 'echo done > guide.md');
  await other.request('PUT', '/timeline', timeline([['M1', 'Guides'], ['M1.1', `Write the guide ${MARKUP}`]]));
  await gate.visit('/');
  await other.run('M1.1');
  await gate.sees(MARKUP, '#items');
  await gate.audit('inbox');

  const item = (text) => page.locator('.inbox-item', { hasText: text });
  await page.keyboard.type('jx');
  await item(MARKUP).waitFor({ state: 'detached' });
  await follow('Problems');
  await item('Ready for review').waitFor({ state: 'detached' });
  await item('Run failed').getByRole('button', { name: 'Make an issue' }).click();
  await gate.sees('Run failed: Limit how often', '.headline');

  await gate.visit(`/?project=${shop.id}`);
  assert.equal(await item('Run failed').count(), 0);
  await item('Plan has drifted').getByRole('button', { name: 'Reground' }).click();
  await gate.sees('1. Accepted', '#lineage');
  await gate.sees('Accepting this removes');
});

test('a plan is declined with a reason, and a milestone is expanded', async () => {
  await gate.press('Decline');
  await gate.page.getByLabel('Reason').fill('The first plan still holds.');
  await gate.press('Decline the plan');
  await gate.sees('The first plan still holds.', '.notice');

  await gate.visit(shop.page('expand?milestone=M2'));
  await gate.press('Expand');
  await gate.sees('Order export', '.headline');
  await gate.sees('M2-5', '.changes');
  await gate.visit(shop.page('plans'));
  assert.deepEqual(await gate.page.locator('#content .status-icon').evaluateAll((icons) => icons.map((icon) => icon.title)), ['Proposed', 'Declined', 'Accepted']);
  await gate.audit('plans');
  await follow('Features', '#content .tabs');
  await gate.sees('Approved', '.heading');
  await gate.audit('features');
});

test('an issue is planned, and then shows its open plan in place of the form', async () => {
  await gate.visit(shop.page('issues/2'));
  await gate.press('Plan');
  await gate.page.waitForURL('**/plans/*');
  await follow('Issue #2', '#facts');
  await gate.sees('Decide');
  assert.equal(await gate.page.locator('#planner').count(), 0);
});

test('the overview counts what is under way', async () => {
  await shop.request('POST', '/git/sync', { limit: 0 });
  await gate.visit(shop.page('overview'));
  const counters = (await gate.page.locator('#counters').innerText()).replace(/\s+/g, ' ');
  assert.match(counters, /1 Running 1 To review \d+ Gates to pass 54 Open issues 0 Pull requests/);
  await gate.sees('Start the cart again');
  await gate.sees(MARKUP);
  await gate.audit('overview');
});
