// The policy, checks, the provider, instructions and tokens.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { Workstation } from './harness.js';
import { shopRepository } from './shop.js';

let shop;
const gate = Workstation.forTests(async () => {
  shop = await shopRepository(gate).connect({ checks: { test: { command: 'sh test/run.sh' } } });
});
const open = (tab) => gate.visit(shop.page(`settings?tab=${tab}`));
const stored = async () => ({ ...(await shop.request('GET', '')), lastSequence: 0, updatedAt: 0 });

async function save(form) {
  await form.getByRole('button', { name: /^(Save|Create)$/ }).click();
  await gate.press('Dismiss', '#toasts:has-text("Saved")');
}

test('saving every form as it stands changes nothing', async () => {
  const before = await stored();
  for (const tab of ['general', 'automation', 'checks', 'agent', 'confinement']) {
    await open(tab);
    await gate.audit(`settings-${tab}`);
    for (const form of await gate.page.locator('.card > form').all()) await save(form);
  }
  assert.deepEqual(await stored(), before);
});

test("one card is saved while another's edits wait, and a refusal names its field", async () => {
  const { page } = gate;
  await open('automation');
  await page.getByLabel('Runs at once').fill('7');
  await page.getByRole('group', { name: 'Each run' }).getByLabel('US dollars').fill('2.5');
  await save(page.getByRole('form', { name: 'Limits' }));
  assert.equal(await page.getByLabel('Runs at once').inputValue(), '7');
  const { runLimits, maxParallelRuns } = await stored();
  assert.deepEqual([runLimits.costUsd, maxParallelRuns], [2.5, 4]);

  await open('confinement');
  await page.getByLabel('Writable paths').fill('relative/path');
  await gate.expecting(/422/, async () => {
    await page.keyboard.press('Control+Enter');
    await gate.sees('allowWrite', '[role=alert]');
  });
});

test('a check is added beside the others, and deleted', async () => {
  await open('checks');
  await gate.press('Add a check');
  const dialog = gate.page.locator('dialog[open]');
  await dialog.getByLabel('Name').fill('lint.js');
  await dialog.getByLabel('Command').fill('npm run lint');
  await save(dialog);
  assert.deepEqual(Object.keys((await stored()).checks), ['lint.js', 'test']);
  await gate.press('Edit lint.js');
  assert.equal(await dialog.getByLabel('Command').inputValue(), 'npm run lint');
  await gate.press('Cancel', 'dialog[open]');
  await gate.press('Delete test');
  await gate.press('Delete test', '#confirm');
  await gate.page.getByRole('button', { name: 'Edit test' }).waitFor({ state: 'detached' });
  assert.deepEqual(Object.keys((await stored()).checks), ['lint.js']);
});

test('instructions are written to the checkout', async () => {
  await open('instructions');
  await gate.page.getByLabel('Your part of AGENTS.md').fill('Count in cents.');
  await save(gate.page.getByRole('form', { name: 'AGENTS.md' }));
  assert.match(fs.readFileSync(`${shop.path}/AGENTS.md`, 'utf8'), /Count in cents\./);
  await gate.audit('settings-instructions');
});

test('a token is shown once, works, and is revoked', async () => {
  await open('access');
  await gate.press('New token');
  await gate.page.getByLabel('Name', { exact: true }).fill('ci');
  await gate.press('Make the token');
  await gate.page.getByRole('button', { name: 'Revoke ci' }).waitFor();
  const headers = { Authorization: `Bearer ${await gate.page.locator('#new-secret code').innerText()}` };
  const status = async () => (await fetch(`${gate.url}/api/v1/projects`, { headers })).status;
  assert.equal(await status(), 200);
  await gate.audit('settings-access');
  await gate.press('Revoke ci');
  await gate.press('Revoke ci', '#confirm');
  await gate.sees('Revoked');
  assert.equal(await status(), 401);
});
