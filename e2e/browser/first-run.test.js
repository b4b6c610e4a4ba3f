// From an empty data folder to a step that waits for review, with the browser alone.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workstation } from './harness.js';
import { timeline } from './project.js';
import { PLAN, shopRepository } from './shop.js';

let shop;
const gate = Workstation.forTests(() => (shop = shopRepository(gate)));

test('connecting a repository detects its branch, its agent and its tests', async () => {
  const { page } = gate;
  await gate.sees('Welcome to Gate');
  await gate.audit('first-run');
  await page.getByLabel('Repository folder').fill(`${gate.root}/home`);
  await gate.press('Inspect');
  await gate.sees('Name the root of a git checkout');
  await page.getByLabel('Repository folder').fill(shop.path);
  await gate.press('Inspect');
  assert.equal(await page.getByLabel('Base branch').inputValue(), 'main');
  assert.equal(await page.getByLabel('Test command').inputValue(), 'npm test');
  assert.equal(await page.locator('[name=providerKind]').inputValue(), 'claude');

  await page.locator('[name=providerKind]').selectOption('command');
  await page.getByLabel('Agent command').fill(shop.agentCommand);
  await page.getByLabel('Test command').fill('sh test/run.sh');
  await gate.audit('connect');
  await gate.press('Connect');
  await page.waitForURL('/projects/1/timeline');
  shop.id = 1;
  await shop.request('PATCH', '/policy', { allowUnconfined: true, desktopNotifications: false });
});

test('a goal outlives a reload and a failed draft, and shows progress while it is drafted', async () => {
  const goal = gate.page.getByLabel('Goal', { exact: true });
  await gate.audit('timeline-empty');
  await goal.fill('Add discount codes and an order export');
  await gate.page.reload();
  shop.agent('draft', 'echo nonsense');
  await gate.expecting(/502/, async () => {
    await gate.press('Draft');
    await gate.sees('Draft again', '[role=alert]');
  });
  assert.equal(await goal.inputValue(), 'Add discount codes and an order export');

  shop.agent('draft', `echo 'Reading src/cart.js' >&2; await draft; cat <<'END'\n${JSON.stringify(PLAN)}\nEND`);
  await gate.press('Draft');
  await gate.sees('is drafting');
  await gate.sees(/^[1-9]\d*s$/, '.drafting');
  await gate.sees('Reading src/cart.js', '#goal');
  await gate.audit('drafting');
  const other = await gate.page.context().newPage();
  await other.goto(shop.page('timeline'));
  await other.locator('.under-way', { hasText: /is drafting Add discount codes[^]*Reading src\/cart\.js/ }).waitFor();
  shop.release('draft');
  await other.locator('.under-way').waitFor({ state: 'detached' });
  await other.close();
  await gate.sees('13 new');
});

test('an accepted draft is the timeline, and a step runs to review', async () => {
  await gate.press('Accept');
  await gate.page.locator('.step-card[href]', { hasText: 'Model discount codes' }).click();
  await gate.press('Start', '.inspector');
  await gate.sees('In review', '.inspector');
  await gate.sees('Waits for M1.1', '[id="node-M1.2"]');
});

test('a second draft says what it changes', async () => {
  const draft = timeline([['N1', 'Gift cards'], ['N1.1', 'Sell a card'], ['N1.2', 'Redeem a card', { after: ['N1.1'] }]]);
  shop.agent('draft', `cat <<'END'\n${JSON.stringify(draft)}\nEND`);
  await gate.press('Draft from a goal');
  await gate.page.getByLabel('Goal', { exact: true }).fill('Gift cards instead');
  await gate.page.keyboard.press('Control+Enter');
  await gate.sees('Accepting this removes');
  const change = (title) => gate.page.locator('.changes li', { hasText: title });
  assert.match(await change('Stream large exports').innerText(), /Removed/);
  assert.match(await change('Redeem a card').innerText(), /New\s+After N1\.1/);
  assert.equal(await change('Model discount codes').count(), 0);
  await gate.audit('draft');
  await gate.page.getByRole('link', { name: 'Drafts' }).click();
  await gate.page.waitForURL('**/drafts');
  assert.match(await gate.page.locator('.listing').innerText(), /Gift cards instead[^]*Proposed[^]*Add discount codes[^]*Accepted/);
  await gate.audit('drafts');
});
