// Passkeys, with Chromium's virtual authenticator, and the panel that says why a commit is there.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workstation } from './harness.js';
import { Project, timeline } from './project.js';

const MARKUP = '<img src=x onerror=alert(1)>';
const REFUSED = /status of 403/;
const AUTHENTICATOR = { protocol: 'ctap2', transport: 'internal', hasUserVerification: true, isUserVerified: true };

let project, devtools, authenticator, recoveryKey, run;
const gate = Workstation.forTests(async () => {
  project = await new Project(gate, 'signed').connect({ checks: { test: { command: 'test -f greeting.txt' } } });
  const gates = [['test', 'Tests pass']];
  await project.request('PUT', '/timeline', timeline([['M1', 'Greet'], ['M1.1', `Say hello ${MARKUP}`, { gates }]]));
  project.agent('M1.1', 'echo Hello > greeting.txt');
  devtools = await gate.page.context().newCDPSession(gate.page);
  await devtools.send('WebAuthn.enable');
  authenticator = await devtools.send('WebAuthn.addVirtualAuthenticator', { options: AUTHENTICATOR });
});

/** Does what needs a signature, checks the statement that is shown, and signs it. */
function signing(act, shown) {
  return gate.expecting(REFUSED, async () => {
    await act();
    await gate.sees(shown, '#sign');
    await gate.press('Sign with a passkey', '#sign');
  });
}

async function enrol(dialog, name, button) {
  await gate.page.locator(dialog).getByLabel('Name').fill(name);
  await gate.press(button, dialog);
  await gate.sees(name, '#signing-keys .rows');
  return gate.page.locator('#recovery-key code').textContent();
}

test('a passkey is enrolled, and signs the policy that requires it', async () => {
  await gate.visit(project.page('provenance'));
  await gate.sees('Nothing is approved yet');
  await gate.page.getByRole('link', { name: 'Signing keys' }).click();
  await gate.press('Add a passkey');
  recoveryKey = await enrol('#new-passkey', 'Laptop', 'Make the passkey');
  assert.match(recoveryKey, /^gate_rec_/);
  await signing(() => gate.press('Require signatures'), 'requireSignature');
  await gate.sees('Each decision needs a signature');
  await gate.audit('provenance-keys');
  await gate.press('Keyboard shortcuts');
  await gate.sees('Go to Timeline', 'dialog[open]');
  await gate.page.keyboard.press('Escape');
});

test("a reviewer's token no longer approves, and the passkey does", async () => {
  run = await project.run('M1.1');
  await assert.rejects(project.decide('M1.1', 'approved'), /SIGNATURE_REQUIRED/);
  await gate.visit(project.page('steps/M1.1/review'));
  await gate.press('Approve');
  await signing(() => gate.press(`Approve ${run.headSha.slice(0, 10)}`), `commit: ${run.headSha}`);
  await project.reach('M1.1', 'approved');
  const [{ verified, findings, unsignedDecisions }] = gate.cli('replay').signatures;
  assert.deepEqual([verified > 1, findings, unsignedDecisions], [true, [], 0]);
});

test('why follows a squash from a line to the signed approval', async () => {
  project.git('merge', '--squash', run.headSha);
  project.git('commit', '--message=Greet');
  await gate.visit(project.page('provenance'));
  await gate.page.getByLabel('A commit, or FILE:LINE').fill('greeting.txt:1');
  await gate.press('Ask why');
  for (const told of ['Followed a rebase or a squash', MARKUP, 'Run by Gate', 'proved by passkey']) await gate.sees(told);
  await gate.audit('provenance-why');
  await gate.visit(project.page('provenance?of=no-such-commit'));
  await gate.page.locator('#why .notice').filter({ hasText: 'no-such-commit' }).waitFor();
});

test('the recovery key replaces a lost passkey', async () => {
  await devtools.send('WebAuthn.clearCredentials', authenticator);
  await gate.visit(project.page('provenance?tab=keys'));
  await gate.press('Lost a key?');
  await gate.page.locator('#recover').getByLabel('Recovery key').fill(recoveryKey);
  assert.notEqual(await enrol('#recover', 'Phone', 'Make a passkey in its place'), recoveryKey);
  const { keys } = await project.request('GET', '/keys');
  assert.deepEqual(keys.filter((key) => !key.revokedAt).map((key) => key.name).sort(), ['Phone', 'recovery']);
  await signing(() => gate.press('Stop requiring'), 'requireSignature');
  await gate.sees('Decisions are not signed yet');
  assert.equal(gate.cli('replay').ok, true);
});
