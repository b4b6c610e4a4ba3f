// The review: from an empty data folder to an approved step, and all that a reviewer meets on the way.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { output, until } from '../harness.js';
import { Workstation } from './harness.js';
import { MARKUP, till } from './review.project.js';

let project;
const gate = Workstation.forTests(async () => (project = await till(gate)));

const file = (path) => gate.page.locator(`.file[data-path="${path}"]`);
const row = (text) => file('src/cart.js').locator('tr', { hasText: text }).first();
const paths = () => gate.page.locator('.file').evaluateAll((files) => files.map((each) => each.dataset.path));
const approvals = async () => (await project.request('GET', '/review')).approvals;

async function review(key, query = '') {
  await gate.visit(project.page(`steps/${key}/review${query}`));
  await gate.page.locator('.file-body[data-ui-loaded]').first().waitFor();
}

async function comment(line, text) {
  await line.locator('[data-line]').last().click();
  await gate.page.keyboard.type(text);
  await gate.page.keyboard.press('Control+Enter');
  await gate.sees(text, '.diff');
}

test('the queue says what to do, and then shows a step as it arrives', async () => {
  await gate.visit(project.page('review'));
  await gate.sees('Nothing waits for review');
  await project.run('M1.1');
  await gate.sees('Waiting for you');
  await gate.audit('review-queue');
  await gate.page.getByRole('link', { name: /Apply a discount/ }).click();
  await gate.page.waitForURL('**/steps/M1.1/review?run=*');
});

test('checks are set apart from claims, with flags, impact and a coloured diff', async () => {
  const { page } = gate;
  await review('M1.1');
  await gate.sees('passed', '.verified');
  await gate.sees('every test passes', '.claimed');
  assert.deepEqual(await page.locator('.verified .evidence strong').allTextContents(), ['test']);
  assert.deepEqual(await page.locator('.claimed .evidence strong').allTextContents(), ['lint']);
  assert.match(await page.locator('.verified .output').textContent(), /^ok - src\/cart\.js$/m);
  for (const picture of [page.locator('.verified img'), file('assets/banner.png').locator('img')]) {
    await until('a picture is shown', async () => (await picture.evaluate((image) => image.naturalWidth)) === 160);
  }
  await gate.sees('1 test file changed');
  await page.getByText('1 dependent file').click();
  await gate.sees('src/checkout.js', '.impact');
  await gate.sees('Folded: 1 binary file, 1 lockfile');
  await row('subtotal() {').locator('mark .syntax-function', { hasText: 'subtotal' }).waitFor();
  await gate.audit('review');

  assert.equal(await row('region20').count(), 0);
  await file('src/cart.js').getByRole('button', { name: 'Show 20 more lines above' }).click();
  await row('region20').waitFor();
  assert.equal(await row('region2:').count(), 0);
  await gate.press('Split');
  await file('src/cart.js').locator('.split tr:has(.line-removed):has(.line-added)', { hasText: 'Amount due' }).waitFor();
  await page.keyboard.press('s');
  await file('src/cart.js').locator('.diff:not(.split)').waitFor();
});

test('keys move through files and changes, and marks of viewed files outlive a reload', async () => {
  const { page } = gate;
  await review('M1.1');
  await row('discount = null').waitFor();
  await page.keyboard.type('jvv');
  await gate.sees('2 of 5 viewed');
  await page.keyboard.press('n');
  await row('discount = null').locator(':focus').waitFor();
  await page.keyboard.press('ArrowUp');
  await page.keyboard.press('c');
  await page.getByRole('textbox', { name: 'Your comment on line 38' }).press('Escape');
  assert.equal(await page.locator('.diff form').count(), 0);
  await file('src/cart.js').getByLabel('Viewed').check();
  await page.reload();
  await gate.sees('3 of 5 viewed');
  assert.equal(await file('src/cart.js').locator('.file-body').isVisible(), false);
  await page.locator('.tree').getByRole('link', { name: 'cart.js' }).click();
  await row('discount = null').waitFor();
});

test('comments, and one that is half typed, outlive a live update, a restart and a reload', async () => {
  const { page } = gate;
  await comment(row('Math.floor'), 'Round down?');
  await comment(row('discount = null'), 'Never mind');
  await page.locator('.diff .comment', { hasText: 'Never mind' }).getByRole('button', { name: 'Discard' }).click();
  await gate.sees('1 pending');
  await page.locator('.diff .comment', { hasText: 'Never mind' }).waitFor({ state: 'detached' });
  await gate.press('Edit', '.diff');
  await page.locator('.diff textarea').fill('Use Math.round, or the shop loses a cent.');
  await gate.press('Save');
  await gate.sees('loses a cent', '.diff');

  await row('Total: ').locator('[data-line]').click();
  await page.keyboard.type('Receipts are ');
  const runId = new URL(page.url()).searchParams.get('run');
  await gate.expecting(/ERR_CONNECTION|WebSocket/, async () => {
    await gate.stop();
    await gate.start();
    await gate.request('POST', `/runs/${runId}/comments`, { path: 'src/cart.js', line: 4, body: 'Is this rate right?' });
    await gate.sees('Is this rate right?', '.diff');
  });
  await page.keyboard.type('parsed by');
  await page.reload();
  await page.locator('.tree').getByRole('link', { name: 'cart.js' }).click();
  assert.equal(await page.locator('.diff textarea').inputValue(), 'Receipts are parsed by');
  await page.locator('.diff textarea').fill('Receipts are parsed by this word.');
  await gate.press('Split');
  await row('Math.floor').and(page.locator('.split tr')).evaluate((line) => line.scrollIntoView({ block: 'center' }));
  await gate.audit('review-comments');
  await gate.press('Unified');
  await gate.press('Add comment');
  await gate.sees('3 pending');
});

test('a rejection takes the comments to the agent, and the page keeps to the commit that was read', async () => {
  const { page } = gate;
  const first = await project.reach('M1.1', 'review');
  await page.keyboard.press('r');
  await page.keyboard.type('Nearly there.');
  await gate.audit('review-reject');
  await gate.press('Request changes', '#reject');
  await gate.sees('A newer run is under way');
  project.release('follow-up');
  await gate.sees('A newer run has finished');
  assert.equal(await page.getByRole('button', { name: 'Approve' }).count(), 0);
  assert.equal(await row('Math.round(').count(), 0);

  await page.getByRole('link', { name: 'Review what changed' }).click();
  await row('Math.round(').waitFor();
  assert.deepEqual(await paths(), ['src/cart.js']);
  await gate.sees('loses a cent', '.diff');
  assert.deepEqual(await page.locator('.claimed blockquote :is(p, li)').allTextContents(), [
    'Nearly there.',
    `src/cart.js:51 at ${first.headSha.slice(0, 10)}: Use Math.round, or the shop loses a cent.`,
    `src/cart.js:4 at ${first.headSha.slice(0, 10)}: Is this rate right?`,
    `src/cart.js:49 at ${first.baseSha.slice(0, 10)}: Receipts are parsed by this word.`,
  ]);
  await gate.audit('review-since');
  await page.getByRole('link', { name: 'All changes' }).click();
  await gate.sees('2 of 5 viewed');
});

test('a branch that moves under an open approval is refused, and its new commit can be approved', async () => {
  const { page } = gate;
  const run = await project.reach('M1.1', 'review');
  await gate.press('Approve');
  project.git('-C', run.worktreePath, 'commit', '--allow-empty', '--message=By hand');
  await gate.expecting(/409/, async () => {
    await gate.press(`Approve ${run.headSha.slice(0, 10)}`);
    await gate.sees('has moved', '#approve');
  });
  await gate.press('Cancel', '#approve');
  await gate.sees('The branch has moved', '.notice');
  assert.ok(await page.getByRole('button', { name: 'Approve', exact: true }).isDisabled());
  assert.deepEqual((await approvals()).map(({ decision }) => decision), ['rejected']);

  await gate.press('Check the new commit');
  await page.getByRole('link', { name: 'Review what changed' }).click();
  await gate.sees('No file differs');
  const tip = project.git('rev-parse', run.branch);
  await gate.press('Approve');
  await gate.press(`Approve ${tip.slice(0, 10)}`);
  await gate.sees('Gate never merges');
  assert.equal((await approvals())[0].headSha, tip);
  await review('M1.1');
  await gate.audit('review-approved');
});

test('the command that an approval shows takes the work', async () => {
  output('sh', ['-c', await gate.page.locator('.notice .command code').first().textContent()], { cwd: project.path, env: gate.env });
  assert.match(project.git('show', 'main:src/cart.js'), /Math\.round/);
  await project.reach('M1.1', 'complete');
  await gate.sees('holds this work');
});

test('markup in a title, a diff, a name, an output, a comment and an artifact stays text', async () => {
  const { page } = gate;
  await project.run('M1.2');
  await review('M1.2');
  await comment(file('broken.txt').locator('tr'), `Why ${MARKUP}`);
  await page.locator('.claimed summary').click();
  for (const place of ['h1', '.brief', '.verified .output', '.claimed blockquote', '.claimed .output', '.code']) {
    await page.locator(place, { hasText: MARKUP }).first().waitFor();
  }
  await gate.sees(`${MARKUP.slice(0, 34)}.js`, '.tree');
  await gate.sees('U+202E', '.diff');
  assert.equal(await page.locator('#main :is(img, script)').count(), 0);
  assert.equal(await page.evaluate('window.ran'), undefined);

  const links = await page.locator('.artifacts a').evaluateAll((all) => all.map((link) => link.href));
  assert.equal(links.length, 2);
  const other = await page.context().newPage();
  for (const link of links) {
    const response = await other.goto(link);
    assert.equal(response.headers()['content-type'], 'text/plain; charset=utf-8');
    assert.equal(response.headers()['x-content-type-options'], 'nosniff');
    assert.match(await other.locator('pre').textContent(), /window\.ran=1/);
    assert.equal((await fetch(link.replace('localhost', '127.0.0.1'))).status, 401);
  }
  await other.close();
});

test('a failed check can only be waived, with a reason', async () => {
  const { page } = gate;
  assert.ok(await page.getByRole('button', { name: 'Approve', exact: true }).isDisabled());
  await page.evaluate('scrollTo(0, 0)');
  await gate.audit('review-failed');
  await gate.press('Waive');
  await page.getByLabel('Reason').fill('The check is wrong.');
  await gate.press('Waive and approve');
  await gate.sees('Gate never merges');
  const [{ decision, note, comments }] = await approvals();
  assert.deepEqual([decision, note, comments.length], ['waived', 'The check is wrong.', 1]);
});

test('competing attempts stand side by side, and the one on screen is approved', async () => {
  const { page } = gate;
  await project.request('POST', '/runs', { nodeId: 'M1.3', attempts: [{}, {}] });
  const { attempts } = await until('both attempts are in review', async () => {
    const found = await project.request('GET', '/steps/M1.3/review');
    return found.attempts.every(({ run }) => run.status === 'review') && found;
  });
  const [one, two] = attempts.map(({ run }) => run);
  await review('M1.3');
  await gate.audit('review-attempts');
  await page.getByRole('link', { name: 'Review attempt 2' }).click();
  await gate.sees(two.id, '.diff');
  await page.getByRole('link', { name: 'Diff against it' }).click();
  await gate.sees(one.id, '.line-removed');
  await gate.press('Approve');
  await gate.press(`Approve ${two.headSha.slice(0, 10)}`);
  await gate.sees('Gate never merges');
  assert.equal((await approvals())[0].runId, two.id);
  await page.getByRole('link', { name: 'Review attempt 1' }).click();
  await gate.sees('Another attempt was approved');
});

test('a large change comes a page at a time, and says what it folded', async () => {
  const { page } = gate;
  await project.run('M1.4');
  await review('M1.4');
  await gate.sees('Showing files 1 to 100 of 241. Folded: 1 lockfile');
  await gate.audit('review-large');
  await page.locator('.tree').getByRole('link', { name: 'c 80' }).click();
  await gate.sees('Showing files 101 to 200');
  await file('items/c/100.txt').and(page.locator(':focus')).waitFor();
  await page.getByRole('searchbox', { name: 'Filter files' }).fill('YARN');
  await gate.sees('1 of 241 files pass the filter');
  await gate.press('Show the diff');
  await gate.sees('Lines 1 to 2,000 of 4,500');
  await gate.press('Next part');
  await file('yarn.lock').locator('.code', { hasText: /^4000$/ }).waitFor();
});
