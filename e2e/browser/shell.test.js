// Logging in and out, the navigation, the palette and the keys.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { GATE, output } from '../harness.js';
import { Workstation } from './harness.js';
import { Project } from './project.js';
import { seedShop } from './shop.js';

let shop;
const gate = Workstation.forTests(async () => (shop = await seedShop(gate)));

test('every page of the navigation opens, and shows the active run', async () => {
  await gate.visit(shop.page('timeline'));
  const links = await gate.page.locator('nav[aria-label=Pages] a[data-key]').all();
  const pages = await Promise.all(links.map((link) => link.getAttribute('href')));
  assert.ok(pages.includes('/') && pages.includes(shop.page('settings')), `${pages}`);
  for (const address of pages) {
    await gate.visit(address);
    assert.equal(await gate.page.locator('#sidebar [aria-current=page]').getAttribute('href'), address);
    if (address !== '/') await gate.sees('Writing src/csv.js', '#rail');
  }
});

test('the navigation counts the steps that wait for review', async () => {
  await gate.visit(shop.page('runs'));
  const count = gate.page.locator('#sidebar a[href$="/review"] .count');
  assert.equal(await count.innerText(), '1');
  await shop.decide('M1.2', 'approved');
  await count.waitFor({ state: 'detached' });
});

test('the palette and the keys go to pages and steps', async () => {
  const { page } = gate;
  await gate.visit(shop.page('timeline'));
  await page.keyboard.type('gu');
  await page.waitForURL('**/runs');
  await page.keyboard.press('?');
  await gate.sees('Go to Timeline', '#keys');
  await gate.audit('keys');
  await page.keyboard.press('Escape');
  await page.keyboard.press('Control+k');
  await gate.sees('M1.1 Model', '#palette');
  await gate.audit('palette');
  await page.keyboard.type('csv enc');
  await page.keyboard.press('Enter');
  await page.waitForURL('**/timeline?node=M2.1');
});

test('a button that is pressed before the scripts have come acts once they have', async () => {
  const { page } = gate;
  let release;
  const held = new Promise((resolve) => (release = resolve));
  await page.route('**/app.js', (script) => held.then(() => script.continue()), { times: 1 });
  await page.goto(shop.page('timeline'), { waitUntil: 'commit' });
  await gate.press('Add a step');
  assert.equal(await page.locator('dialog[open]').count(), 0);
  release();
  await gate.sees('Add a step', 'dialog[open]');
  await page.keyboard.press('Escape');
});

test('a chosen theme outlives a reload', async () => {
  await gate.press('Switch the theme');
  await gate.page.reload();
  assert.equal(await gate.page.evaluate('getComputedStyle(document.documentElement).colorScheme'), 'dark');
  await gate.press('Switch the theme');
});

test('at phone width the navigation is a drawer', async () => {
  const { page } = gate;
  await gate.visit(shop.page('runs'));
  const viewport = page.viewportSize();
  await page.setViewportSize({ width: 390, height: 844 });
  await gate.press('Menu');
  await page.locator('#sidebar').getByRole('link', { name: 'Settings' }).click();
  await page.waitForURL('**/settings');
  assert.equal(await page.locator('#sidebar').isVisible(), false);
  await gate.visit(shop.page('settings?tab=access'));
  const tab = await page.locator('.tabs > [aria-current]').boundingBox();
  assert.ok(tab.x >= 0 && tab.x + tab.width <= 390, 'the current tab is in view');
  await page.setViewportSize(viewport);
});

test('the file that `gate open` hands to a browser logs it in, at the project of its folder', async () => {
  output(GATE, ['open'], { cwd: shop.path, env: { ...gate.env, BROWSER: 'true' } });
  const page = await gate.newPage();
  await page.goto(`file://${gate.env.GATE_DATA_DIR}/store/open.html`, { waitUntil: 'commit' });
  await page.getByRole('heading', { name: 'Timeline', level: 1 }).waitFor();
  await page.close();
});

test('each page of a new project says what to do next', async () => {
  const fresh = await new Project(gate, 'fresh').connect();
  for (const name of ['overview', 'review', 'runs', 'drafts', 'features', 'plans', 'expand', 'issues', 'notes', 'memory', 'knowledge', 'git/pulls', 'history/costs', 'provenance', 'scan']) {
    await gate.visit(fresh.page(name));
    const offers = gate.page.locator('#content :is(.empty, .notice, .button.primary), #content p.muted').filter({ visible: true });
    assert.ok(await offers.count(), name);
    await gate.audit(`new-${name.replace('/', '-')}`);
  }
});

test('a missing page says so', () => gate.expecting(/404/, async () => {
  await gate.page.goto('/projects/9/timeline');
  await gate.sees('There is no project 9.');
  await gate.audit('missing');
}));

test('a link works once, leads to no other site, and logging out ends the session', () => gate.expecting(/401|WebSocket/, async () => {
  const [first, second] = [await gate.newPage(), await gate.newPage()];
  const link = gate.cli('open').url.replace('#', `?next=//127.0.0.1:${gate.port}/connect#`);
  await first.goto(link);
  await first.waitForURL('/');
  await second.goto(link);
  await second.getByText('already used').waitFor();
  await gate.audit('login', second);

  await first.getByRole('button', { name: 'Log out' }).click();
  await first.waitForURL('/login');
  assert.equal((await first.goto(shop.page('timeline'))).status(), 401);
  await first.getByRole('heading', { name: 'Log in to Gate' }).waitFor();
}));
