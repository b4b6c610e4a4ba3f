// Searching, pinning, correcting and retiring knowledge, and deciding what agents propose.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workstation } from './harness.js';
import { Project } from './project.js';

const HOSTILE = '<img src=x onerror=alert(1)>';

let project;
let timeout;
const agent = (tool, input) => gate.cli('call', tool, JSON.stringify({ projectId: project.id, ...input }));
const recalled = (query) => agent('recall', { query }).hits.map(({ text }) => text);
const gate = Workstation.forTests(async () => {
  project = await new Project(gate, 'larder').connect();
});

test('a person searches what agents saved, and sees where the code has changed', async () => {
  await gate.visit(project.page('knowledge'));
  await gate.sees('No memories yet');
  gate.write('larder/client.py', 'TIMEOUT = 30\n');
  timeout = agent('remember', {
    text: 'Calls to the payment provider time out after 30 seconds.',
    reason: 'Its slowest honest answers take 20, and the gateway gives up at 45.',
    rejected: ['No timeout, since workers then pile up'],
    keywords: ['psp', 'deadline'],
    source_ref: 'client.py:1',
  }).memory.ref;
  agent('remember', { text: `Escape ${HOSTILE} in every CSV export.`, kind: 'lesson' });
  agent('remember', { text: 'Prefer named exports in TypeScript.' });
  gate.write('larder/client.py', 'TIMEOUT = 60\n');
  for (const told of ['Prefer named exports', HOSTILE]) await gate.sees(told);

  await gate.page.getByRole('searchbox', { name: 'Search', exact: true }).fill('psp deadline');
  await gate.page.getByText('Prefer named exports').waitFor({ state: 'detached' });
  await gate.sees('Code changed', '#memories');
  await gate.page.getByRole('searchbox', { name: 'Search', exact: true }).fill('loyalty points');
  await gate.sees('Nothing fits');
});

test('a correction keeps the pin and the history, and a declined one keeps what was typed', async () => {
  await gate.visit(project.page(`knowledge/memories/${timeout}`));
  await gate.press('Pin');
  await gate.sees('Unpin');
  await gate.press('Correct');
  const field = (name) => gate.page.locator(`#correct [name=${name}]`);
  await field('text').fill('Calls to the payment provider time out after 60 seconds.');
  await field('reason').fill('');
  await gate.press('Save', '#correct');
  await gate.sees('A decision needs its reason.', '#correct');
  await field('reason').fill('Bank transfers take longer.');
  await gate.press('Save', '#correct');
  for (const told of ['It replaced', 'Unpin', 'Code unchanged']) await gate.sees(told);
  assert.deepEqual(recalled('psp'), ['Calls to the payment provider time out after 60 seconds.']);
  await gate.audit('knowledge-memory');
});

test("an agent's dispute waits in the inbox, and a retired memory is no longer recalled", async () => {
  agent('remember', { text: 'Calls to the payment provider time out after 90 seconds.' });
  await gate.visit('/');
  await gate.visit(await gate.page.getByRole('link', { name: 'Decide', exact: true }).getAttribute('href'));
  await gate.sees('Replace what a person stands behind?');
  await gate.audit('knowledge');
  await gate.press('Accept');
  await gate.page.locator('.proposal').waitFor({ state: 'detached' });
  await gate.visit(await gate.page.getByRole('link', { name: /after 90 seconds/ }).getAttribute('href'));
  await gate.press('Retire');
  await gate.press('Retire it');
  await gate.sees('This was retired.');
  assert.deepEqual(recalled('payment provider'), []);
});

test('docs and shared workspaces are searched apart from the memories', async () => {
  const markdown = `# Rollout\n\nDrain the workers first. ${HOSTILE}`;
  agent('create_doc', { title: 'Moving the queue', doc_type: 'plan', markdown, user_approved: true });
  const team = `${gate.root}/team`;
  gate.cli('knowledge', 'publish', team, '--kind', 'preference', '--project', `${project.id}`);
  gate.cli('knowledge', 'workspace', 'add', team);
  await gate.visit(project.page('knowledge?show=shared'));
  await gate.sees('1 memory, 0 docs');
  await gate.page.getByRole('searchbox', { name: 'Search', exact: true }).fill('named exports');
  await gate.sees('shared in team');
  await gate.audit('knowledge-shared');
  await gate.page.getByRole('link', { name: 'Docs', exact: true }).click();
  await gate.sees('Moving the queue');
  assert.equal(await gate.page.getByRole('searchbox', { name: 'Search', exact: true }).inputValue(), '');
  await gate.visit(project.page('knowledge?show=docs&q=draining'));
  await gate.page.getByRole('link', { name: /Moving the queue/ }).click();
  await gate.sees('Drain the workers first.', 'article');
  await gate.audit('knowledge-doc');
});
