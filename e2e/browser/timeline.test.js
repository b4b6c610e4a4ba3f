// Reading and editing the timeline.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { until } from '../harness.js';
import { Workstation } from './harness.js';
import { largeTimeline, Project } from './project.js';
import { seedShop } from './shop.js';

let shop;
const gate = Workstation.forTests(async () => (shop = await seedShop(gate)));
const card = (key) => gate.page.locator(`[id="node-${key}"]`);
const dialog = () => gate.page.locator('dialog[open]');
const submit = async (name) => {
  await gate.press(name, 'dialog[open]');
  await dialog().waitFor({ state: 'hidden' });
};

test('the graph puts each step after its prerequisites, and says what holds it', async () => {
  await gate.visit(shop.page('timeline'));
  const [first, second, rival, last] = await Promise.all(['M1.1', 'M1.2', 'M1.3', 'M1.4'].map((key) => card(key).boundingBox()));
  assert.ok(first.x + first.width < second.x && second.x + second.width < last.x);
  assert.ok(Math.abs(second.y - rival.y) > second.height);
  assert.match(await card('M1.4').innerText(), /Waits for M1\.2, M1\.3/);
  await gate.audit('timeline');
  await card('M1.4').click();
  await gate.sees('It can start once you approve M1.2, M1.3.');
  await gate.page.keyboard.press('k');
  await gate.page.locator('.inspector > .stack > h2', { hasNotText: 'Show the saving' }).waitFor();
  await card('M1.2').click();
  await gate.sees('Rounding is reviewed', '.inspector');
  await gate.audit('timeline-step');
});

test('the list filters as one types, and the address keeps the filter', async () => {
  await gate.visit(shop.page('timeline?view=list'));
  await gate.audit('timeline-list');
  await gate.page.keyboard.press('/');
  await gate.page.keyboard.type('discount');
  await until('three steps are left', async () => (await gate.page.locator('.step-row').count()) === 3);
  await gate.page.reload();
  assert.equal(await gate.page.locator('.step-row').count(), 3);
});

test('a step is added, given an edge and a gate, locked, and deleted', async () => {
  const { page } = gate;
  await gate.visit(shop.page('timeline?node=M2'));
  await gate.press('Add a step');
  await dialog().getByLabel('Title').fill('Export as JSON');
  await submit('Add');
  await gate.sees('M2.5', '.inspector header');
  await gate.press('Add a prerequisite');
  await dialog().getByRole('combobox').selectOption('M2.2');
  await submit('Add');
  await gate.sees('It can start once you approve M2.2.');
  await gate.press('Add a gate');
  await dialog().getByLabel('Title').fill('It parses');
  await submit('Add');
  await gate.sees('It parses', '.inspector');

  await gate.press('Lock');
  await page.getByRole('button', { name: 'Unlock' }).waitFor();
  await gate.press('Edit');
  await dialog().getByLabel('Title').fill('Another title');
  await gate.expecting(/409/, async () => {
    await gate.press('Save');
    await gate.sees('M2.5 is locked', '[role=alert]');
  });
  await gate.audit('timeline-edit');
  await page.keyboard.press('Escape');
  await gate.press('Unlock');
  await gate.press('Delete');
  await submit('Delete');
  await page.locator('.inspector').waitFor({ state: 'detached' });
  assert.ok(!(await shop.request('GET', '/timeline')).nodes.some(({ key }) => key === 'M2.5'));
});

test("a live update keeps what is being typed, and saving it undoes nobody else's edit", async () => {
  await gate.visit(shop.page('timeline?node=M2.4'));
  await gate.press('Edit');
  await dialog().getByLabel('Description').fill('Half a sent');
  const graph = await shop.request('GET', '/timeline');
  graph.nodes.find(({ id }) => id === 'M2.4').title = 'Describe the columns';
  await shop.request('PUT', '/timeline', graph);
  await gate.sees('Describe the columns', '#lanes');
  await gate.page.keyboard.type('ence');
  await submit('Save');
  const { title, description } = (await shop.request('GET', '/timeline')).nodes.find(({ id }) => id === 'M2.4');
  assert.deepEqual([title, description], ['Describe the columns', 'Half a sentence']);
});

test('a write between the read and the save of an edit is kept', async () => {
  await gate.visit(shop.page('timeline?node=M2.4'));
  await gate.page.route('**/timeline?ifVersion=*', async (save) => {
    const graph = await shop.request('GET', '/timeline');
    graph.nodes.find(({ id }) => id === 'M3.1').title = 'Announce the release';
    await shop.request('PUT', '/timeline', graph);
    await save.continue();
  }, { times: 1 });
  await gate.press('Edit');
  await dialog().getByLabel('Title').fill('List the columns');
  await gate.expecting(/409/, () => submit('Save'));
  const { nodes } = await shop.request('GET', '/timeline');
  assert.deepEqual(['M2.4', 'M3.1'].map((key) => nodes.find(({ id }) => id === key).title), ['List the columns', 'Announce the release']);
});

test('agents are set to compete for a ready step', async () => {
  await shop.request('PATCH', '/policy', { maxParallelRuns: 8 });
  await gate.visit(shop.page('timeline?node=M2.4'));
  await gate.press('Compete');
  await gate.audit('timeline-compete');
  await submit('Start them');
  await gate.sees('Competing attempts', '.inspector');
});

test('a timeline of 2,000 nodes says what it folded, and can still be opened and edited', async () => {
  const large = await new Project(gate, 'large').connect();
  await large.request('PUT', '/timeline', largeTimeline(2000));
  await gate.visit(large.page('timeline'));
  await gate.sees('Folded 93 milestones with 1,767 steps');
  await gate.audit('timeline-large');
  await gate.page.getByRole('link', { name: 'Open M77', exact: true }).click();
  await card('M77.19').click();
  await gate.press('Remove M77.9');
  await gate.page.getByRole('button', { name: 'Remove M77.9' }).waitFor({ state: 'detached' });
});
