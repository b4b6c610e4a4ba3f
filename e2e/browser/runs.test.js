// Watching, stopping and going on with runs.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workstation } from './harness.js';
import { seedShop } from './shop.js';

let shop;
const gate = Workstation.forTests(async () => (shop = await seedShop(gate)));

test('a transcript folds its tool calls, and shows usage and cost', async () => {
  await gate.visit(shop.page('runs'));
  await gate.audit('runs');
  await gate.page.getByRole('link', { name: 'Apply a discount' }).click();
  await gate.sees('$0.18');
  const lint = gate.page.locator('.tool', { hasText: 'npm run lint' });
  assert.doesNotMatch(await lint.innerText(), /Missing script/);
  await lint.locator('summary').click();
  assert.match(await lint.innerText(), /Failed[^]*Missing script/);
  await gate.audit('run');
});

test('an event keeps the typed text, the focus and an open fold, and the follow-up reaches the agent', async () => {
  const { page } = gate;
  await page.getByLabel('Ask for a follow-up').fill('Round down, ');
  await page.evaluate('void (window.rendered = new Promise((resolve) => document.addEventListener("gate:rendered", resolve)))');
  await shop.request('POST', '/steps/M1.3/retry', {});
  await page.evaluate('window.rendered.then(() => {})');
  await page.keyboard.type('not to the nearest');
  await gate.sees('Missing script');

  shop.agent('M1.2', 'grep -o "Round down, not to the nearest"');
  await gate.press('Send to the agent');
  await gate.sees('the run before');
  await gate.sees('Round down, not to the nearest', '#transcript');
});

test('a run is cancelled, and retried', async () => {
  await gate.visit(shop.page('steps/M2.1/run'));
  await gate.press('Cancel the run', '.topbar');
  await gate.press('Cancel the run', '#confirm');
  await gate.sees('Cancelled', '.run-facts');
  shop.agent('M2.1', 'seq -f "line %g" 200; await middle; echo "while it was away"; await end; echo "all done"');
  await gate.press('Retry');
  await gate.sees('line 200', '#transcript');
  await gate.audit('run-active');
});

test('the page catches up after a server restart in mid-run, and stays where it was scrolled', async () => {
  const { page } = gate;
  await page.evaluate('window.neverReloaded = true; scrollTo(0, 500)');
  await gate.expecting(/ERR_CONNECTION|WebSocket/, async () => {
    await gate.stop();
    await gate.sees('Reconnecting', '#connection');
    shop.release('middle');
    await gate.start();
    await gate.sees('Live', '#connection');
  });
  await gate.sees('while it was away', '#transcript');
  shop.release('end');
  await gate.sees('Finished', '.run-facts');
  assert.deepEqual(await page.evaluate('[window.neverReloaded, scrollY]'), [true, 500]);
  assert.equal((await page.locator('#transcript').innerText()).match(/^line 200$/gm).length, 1);
});

test('a long transcript is shown a part at a time', async () => {
  await shop.reach('M1.3', 'failed');
  shop.agent('M1.3', 'for part in 1 2 3; do seq -f "part $part line %g" 1500; sleep 1; done');
  await shop.request('POST', '/steps/M1.3/retry', {});
  await shop.reach('M1.3', 'review');
  await gate.visit(shop.page('steps/M1.3/run'));
  assert.doesNotMatch(await gate.page.locator('#transcript').innerText(), /part 1 line 1$/m);
  await gate.page.getByRole('link', { name: 'Earlier output' }).click();
  await gate.sees('Go to the end');
});
