// How soon the board and the history are served for a project with many issues, beside a small one.
//
//   GATE_BIN=target/release/gate node e2e/browser/records-speed.js [ISSUES]

import assert from 'node:assert/strict';

import { Workstation } from './harness.js';
import { largeTimeline, Project } from './project.js';

const WRITERS = 32;

const gate = new Workstation();
await gate.start();
try {
  const table = {};
  for (const issues of [50, Number(process.argv[2] ?? 20_000)]) {
    const project = await new Project(gate, `issues-${issues}`).connect();
    await project.request('PUT', '/timeline', largeTimeline(20));
    let added = 0;
    await Promise.all(Array.from({ length: WRITERS }, async () => {
      while (added < issues) await project.request('POST', '/issues', { title: `Issue ${(added += 1)}` });
    }));
    const pages = {
      'board': 'issues',
      'board, filtered': 'issues?q=absent',
      'log': 'history',
      'log, no match': 'history?q=absent',
      'a late moment': `history/at?event=${issues}`,
      'the same again': `history/at?event=${issues}`,
      'one event back': `history/at?event=${issues - 1}`,
    };
    for (const [name, address] of Object.entries(pages)) {
      const began = performance.now();
      const response = await fetch(gate.url + project.page(address), { headers: { Authorization: `Bearer ${gate.env.GATE_REVIEWER_TOKEN}` } });
      assert.ok(response.ok, await response.text());
      (table[name] ??= {})[`${issues} issues, ms`] = Math.round(performance.now() - began);
    }
  }
  console.table(table);
} finally {
  await gate.close();
}
