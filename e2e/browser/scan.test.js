// The scan of MCP configs, on its own page and in a review.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workstation } from './harness.js';
import { Project, timeline, writes } from './project.js';

const NAME = '<img src=x onerror=alert(1)>';
const SECRET = 'ghp_FAKE0123456789abcdefFAKE0123456789ab';
const config = (mcpServers) => `${JSON.stringify({ mcpServers }, null, 2)}\n`;
const github = { command: 'npx', args: ['-y', '@modelcontextprotocol/server-github'], env: { GITHUB_TOKEN: SECRET } };

let project;
const gate = Workstation.forTests(async () => {
  project = await new Project(gate, 'tooled').connect({ allowDirtyBase: true });
});

test('a new server and its leak show, and the secret does not', async () => {
  await gate.visit(project.page('scan'));
  await gate.sees('No MCP server is configured here');
  await gate.press('Record this scan');
  await gate.sees('Recorded scans');
  gate.write('tooled/.mcp.json', config({ [NAME]: github }));
  await gate.visit(project.page('scan'));
  for (const told of ['Since the scan before', 'GATE001', NAME, 'leaked']) await gate.sees(told);
  assert.ok(!(await gate.page.content()).includes(SECRET.slice(4, 20)));
  await gate.audit('scan');
});

test("a run's review says that it adds a server", async () => {
  await project.request('PUT', '/timeline', timeline([['M1', 'Tools'], ['M1.1', 'Add one']]));
  const files = { command: 'npx', args: ['-y', '@modelcontextprotocol/server-filesystem', '/'] };
  project.agent('M1.1', writes({ '.cursor/mcp.json': config({ files }) }));
  await project.run('M1.1');
  await gate.visit(project.page('steps/M1.1/review'));
  await gate.sees('This changes the MCP servers that agents get');
});
