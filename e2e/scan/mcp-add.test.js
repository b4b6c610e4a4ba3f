// Scans what a real CLI's own `mcp add` writes. `e2e/scan/run` starts this inside `tools/with-agent`.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';

import { GATE, output, setting } from '../harness.js';

const CLI = setting('E2E_SUITE');
const [TOKEN, KEY] = ['ghp_FAKE5n8c', 'FAKEtk29vb'];
const ENV = `GITHUB_PERSONAL_ACCESS_TOKEN=${TOKEN}`;
const HEADER = `Authorization: Bearer ${KEY}`;
// Should a CLI try them, the program does not exist and nothing listens on this port.
const COMMAND = ['/nonexistent/npx', '@modelcontextprotocol/server-github'];
const REMOTE = 'http://127.0.0.1:1/prod/mcp';

/** The arguments that add `github` and `orders`, in two scopes where the CLI has them. */
const ADDS = {
  claude: [
    ['--scope', 'project', 'github', '--env', ENV, '--', ...COMMAND],
    ['--scope', 'local', '--transport', 'http', 'orders', REMOTE, '--header', HEADER],
  ],
  codex: [
    ['github', '--env', ENV, '--', ...COMMAND],
    ['orders', '--url', REMOTE, '--bearer-token-env-var', 'ORDERS_TOKEN'],
  ],
  gemini: [
    ['github', ...COMMAND, '--env', ENV],
    ['--scope', 'user', '--transport', 'http', 'orders', REMOTE, '--header', HEADER],
  ],
  opencode: [
    ['github', '--env', ENV, '--', ...COMMAND],
    ['orders', '--url', REMOTE, '--header', HEADER.replace(': ', '=')],
  ],
  copilot: [
    ['github', '--env', ENV, '--', ...COMMAND],
    ['--transport', 'http', '--header', HEADER, 'orders', REMOTE],
  ],
};

test(`what \`${CLI} mcp add\` writes`, () => {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'project-'));
  // Gemini CLI writes no settings into a folder that it does not trust.
  const env = { ...process.env, GEMINI_CLI_TRUST_WORKSPACE: 'true' };
  for (const args of ADDS[CLI]) output(CLI, ['mcp', 'add', ...args], { cwd, env });

  const printed = output(GATE, ['scan', '--home', os.homedir(), '--json', '--fail-on', 'never'], { cwd });
  const { servers, findings } = JSON.parse(printed);
  const found = servers.map(({ name, transport, match, production, credentials }) => [
    name,
    [transport, match, production, credentials.map(({ status }) => status)],
  ]);
  assert.deepEqual(Object.fromEntries(found), {
    github: ['stdio', 'exact', false, ['leaked']],
    orders: ['http', 'unknown', true, [CLI === 'codex' ? 'referenced' : 'leaked']],
  });
  assert.ok(!printed.includes('FAKE'), printed);
  for (const { file, line } of findings.filter(({ rule }) => rule === 'GATE001')) {
    const text = fs.readFileSync(path.resolve(cwd, file.replace('~', os.homedir())), 'utf8');
    assert.match(text.split('\n')[line - 1], /FAKE/);
  }
});
