// How soon a 2,000-node timeline is usable, beside a small one and beside the reads that it needs.
//
//   GATE_BIN=target/release/gate node e2e/browser/speed.js [ROUNDS]

import { Workstation } from './harness.js';
import { largeTimeline, Project } from './project.js';

const rounds = Number(process.argv[2] ?? 7);

async function median(act) {
  const times = [];
  while (times.length < rounds) {
    const began = performance.now();
    await act();
    times.push(performance.now() - began);
  }
  return Math.round(times.sort((a, b) => a - b)[Math.floor(rounds / 2)]);
}

const gate = new Workstation();
await gate.start();
try {
  await gate.openBrowser();
  const rows = [];
  for (const nodes of [20, 2000]) {
    const project = await new Project(gate, `nodes-${nodes}`).connect();
    await project.request('PUT', '/timeline', largeTimeline(nodes));
    const painted = async (view) => {
      await gate.page.goto(project.page(`timeline?view=${view}`));
      await gate.page.evaluate('new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))');
    };
    rows.push({
      nodes,
      'status, ms': await median(() => project.request('GET', '/status')),
      'timeline, ms': await median(() => project.request('GET', '/timeline')),
      'graph painted, ms': await median(() => painted('graph')),
      'list painted, ms': await median(() => painted('list')),
    });
  }
  console.table(rows);
} finally {
  await gate.close();
}
