// Times a huge review and a huge timeline in a real browser, each beside the same page when it is small.
//
//   GATE_BIN=target/release/gate node benches/web/pages.js [--rounds N] [review] [timeline]
//
// It needs what the browser suites need: Chromium, and `npm ci` in e2e/.

import { parseArgs } from 'node:util';

const TARGET_MS = 1000;
const [FILES, LOCKFILE_LINES, NODES] = [5000, 100_000, 2000];

// By address, since the suites' helpers carry no types to check.
const { Workstation } = await import(new URL('../../e2e/browser/harness.js', import.meta.url).href);
const { Project, timeline } = await import(new URL('../../e2e/browser/project.js', import.meta.url).href);

/** @typedef {{address: string, usable: string, folded: string}} Subject `usable` and `folded` are selectors. */

const gate = new Workstation();

/**
 * Half of the files are edited and half are new.
 * @param {string} name
 * @param {number} count
 * @param {string} more Shell lines that add to the change.
 * @returns {Promise<Subject>}
 */
async function review(name, count, more) {
  const source = (/** @type {number} */ n) => Array.from({ length: 30 }, (_, line) => `export const price${line} = (cents) => cents * ${n};\n`).join('');
  const edited = Array.from({ length: count / 2 }, (_, n) => [`src/part${n % 50}/item${n}.js`, source(n)]);
  const project = await new Project(gate, name, Object.fromEntries(edited)).connect();
  await project.request('PUT', '/timeline', timeline([['M', 'Prices'], ['M.1', 'Round every price']]));
  project.agent('M.1', `for file in src/*/*.js; do
  echo 'export const round = Math.round;' >> "$file"
  echo "import { round } from '/$file';" > "\${file%.js}.use.js"
done
${more}`);
  await project.run('M.1');
  return { address: project.page('steps/M.1/review'), usable: '.diff .code', folded: '.extent' };
}

/**
 * Milestones of 19 steps, each milestone after the one before, with two chains in each.
 * @param {string} name
 * @param {number} count
 * @returns {Promise<Subject>}
 */
async function plan(name, count) {
  const rows = Array.from({ length: count }, (_, n) => {
    const [milestone, step] = [Math.floor(n / 20), n % 20];
    if (step === 0) return [`M${milestone}`, `Milestone ${milestone}`, { after: milestone ? [`M${milestone - 1}`] : [] }];
    return [`M${milestone}.${step}`, `Step ${n}`, { after: step > 2 ? [`M${milestone}.${step - 2}`] : [] }];
  });
  const project = await new Project(gate, name).connect();
  await project.request('PUT', '/timeline', timeline(rows));
  return { address: project.page('timeline'), usable: '#lanes a[href*="node="]', folded: '.board .notice' };
}

/**
 * From the start of the navigation until a frame with the first usable element has been drawn.
 * @param {Subject} subject
 * @returns {Promise<number>}
 */
async function open({ address, usable }) {
  await gate.page.goto(address, { waitUntil: 'commit' });
  const drawn = `new Promise(function look(resolve) {
    const isThere = document.readyState === 'complete' && document.querySelector(${JSON.stringify(usable)});
    requestAnimationFrame(() => (isThere ? setTimeout(() => resolve(performance.now())) : look(resolve)));
    setTimeout(resolve, 120000, Infinity);
  })`;
  return gate.page.evaluate(drawn);
}

/**
 * A cold load is the first after the server has started, when it has nothing cached.
 * @param {Subject} subject
 * @param {number} rounds
 */
async function measure(subject, rounds) {
  const [cold, warm] = [/** @type {number[]} */ ([]), /** @type {number[]} */ ([])];
  let folded = '';
  for (let round = 0; round < rounds; round++) {
    await gate.stop();
    await gate.start();
    for (const times of [cold, warm]) {
      times.push(await open(subject));
      folded = (await gate.page.locator(subject.folded).allTextContents()).join(' ');
      await gate.page.goto('about:blank');
    }
  }
  const median = (/** @type {number[]} */ times) => times.sort((a, b) => a - b)[Math.floor(rounds / 2)];
  return { cold: median(cold), warm: median(warm), folded };
}

const bulk = `seq ${LOCKFILE_LINES} | sed 's/.*/"package-&": "1.0.&",/' > package-lock.json; head -c 2000000 /dev/urandom > logo.bin`;
/** @type {Record<string, {what: string, baseline: string, make: () => Promise<Subject[]>}>} */
const PARTS = {
  review: {
    what: `Review of ${FILES} files, a lockfile of ${LOCKFILE_LINES} lines and a binary`,
    baseline: '2 files',
    make: async () => [await review('huge-change', FILES, bulk), await review('small-change', 2, '')],
  },
  timeline: {
    what: `Timeline of ${NODES} nodes`,
    baseline: '20 nodes',
    make: async () => [await plan('huge-plan', NODES), await plan('small-plan', 20)],
  },
};

const { values, positionals } = parseArgs({ options: { rounds: { type: 'string', default: '5' } }, allowPositionals: true });
const rounds = Number(values.rounds);
if (!(rounds >= 1) || positionals.some((name) => !(name in PARTS))) {
  throw new Error(`Give --rounds a number, and name only these parts: ${Object.keys(PARTS).join(', ')}.`);
}
await gate.start();
try {
  await gate.openBrowser();
  await gate.page.goto('about:blank');
  console.log('| What | Gate | Baseline | Ratio | Target | Verdict | It says |\n|---|---|---|---|---|---|---|');
  for (const name of positionals.length ? positionals : Object.keys(PARTS)) {
    const { what, baseline, make } = PARTS[name];
    const subjects = await make();
    const [huge, small] = [await measure(subjects[0], rounds), await measure(subjects[1], rounds)];
    for (const load of /** @type {const} */ (['cold', 'warm'])) {
      const cells = [
        `${what}, ${load}`, `${huge[load].toFixed(0)} ms`, `${baseline}: ${small[load].toFixed(0)} ms`,
        `${(huge[load] / small[load]).toFixed(2)}×`, `at most ${TARGET_MS} ms`, huge[load] <= TARGET_MS ? 'met' : '**missed**', huge.folded,
      ];
      console.log(`| ${cells.join(' | ')} |`);
    }
  }
} finally {
  await gate.close();
}
