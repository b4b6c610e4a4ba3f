// The commit gate's pages, and a person's decision on what is about to be committed.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { GATE, output } from '../harness.js';
import { Workstation } from './harness.js';
import { Project } from './project.js';

const TASK = '<img src=x onerror=alert(1)>';

let project;
const gate = Workstation.forTests(async () => {
  project = await new Project(gate, 'gated').connect();
});
const run = (program, ...args) => output(program, args, { env: gate.env, cwd: `${gate.root}/gated` });
const tool = (name, input) => JSON.parse(run(GATE, 'call', name, JSON.stringify(input)));

test('a person passes a gate for the change on the page, and the commit tells of it', async () => {
  await gate.visit(project.page('commits'));
  await gate.sees('The hooks are not installed');
  await gate.audit('commit-gate-empty');
  const config = { required_gates: ['code-review', 'owner'], gates: { owner: { reviewer: true } } };
  gate.write('gated/.gate-config.json', JSON.stringify(config));
  gate.write('gated/cart.txt', 'One apple\n');
  run(GATE, 'hook', 'init');
  run('git', 'add', '--all');
  const { session_id } = tool('create_gate_session', { description: TASK });
  const findings = [{ severity: 'high', description: 'Only apples', file: 'cart.txt', line: 1 }];
  tool('register_gate', { session_id, gate_name: 'code-review', result: 'pass', findings });
  assert.throws(() => run('git', 'commit', '--message=Cart'), /COMMIT BLOCKED/);

  await gate.sees(TASK);
  await gate.audit('commit-gate');
  await gate.page.getByRole('link', { name: TASK }).click();
  for (const told of ['+One apple', 'Only apples', 'self-reported', 'Only a person passes it']) await gate.sees(told);
  assert.match(await gate.page.locator('.patch', { hasText: 'One apple' }).innerText(), /^cart\.txt\s+New\s+\+1 −0[^]*\b1\s+\+One apple/);
  await gate.audit('gate-session');

  gate.write('gated/cart.txt', 'One apple\nOne pear\n');
  run('git', 'add', '--all');
  tool('register_gate', { session_id, gate_name: 'code-review', result: 'pass' });
  await gate.sees('no longer the one that you were shown');
  assert.equal(await gate.page.getByRole('button', { name: 'Decide owner' }).count(), 0);
  await gate.page.getByRole('link', { name: 'I have read it' }).click();
  await gate.press('Decide owner');
  await gate.page.locator('dialog[open] textarea').press('Control+Enter');
  await gate.press('Pass', 'dialog[open]');
  await gate.sees('The hook would allow this commit');

  run('git', 'commit', '--message=Add a cart');
  await gate.sees('This session is used up');
  await gate.visit(project.page('commits?tab=commits'));
  await gate.sees('missing: owner');
  await gate.audit('gated-commits');
  await gate.page.getByRole('link', { name: 'Add a cart' }).click();
  for (const told of ['It passed the commit gate', 'Self-reported', 'proved by browser']) await gate.sees(told);
});
