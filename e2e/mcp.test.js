// Real MCP clients call Gate's tools, over stdio and over HTTP.

import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';

import * as v2 from '@modelcontextprotocol/client';
import * as v2Stdio from '@modelcontextprotocol/client/stdio';
import * as v1 from '@modelcontextprotocol/sdk/client/index.js';
import * as v1Stdio from '@modelcontextprotocol/sdk/client/stdio.js';
import * as v1Http from '@modelcontextprotocol/sdk/client/streamableHttp.js';

import { GATE, Repository, Server, includes, keyed, model, oneStep, output } from './harness.js';

const TOOLS = [
  'project_list', 'timeline_get', 'run_get', 'review_get', 'activity_feed', 'timeline_draft',
  'timeline_accept_draft', 'timeline_replace_draft', 'step_start', 'step_schedule', 'step_cancel',
  'gate_submit_evidence',
];
const SDKS = {
  'SDK 1': { ...v1, ...v1Stdio, ...v1Http },
  'SDK 2': { ...v2, ...v2Stdio },
  'SDK 2, on the stateless protocol': {
    ...v2, ...v2Stdio, options: { versionNegotiation: { mode: { pin: '2026-07-28' } } },
  },
};

const server = new Server();
/** How a client's configuration names Gate, by transport. */
const entries = { stdio: { type: 'stdio', command: GATE, args: ['mcp'] } };

async function connectProject(name) {
  const { id } = await server.request('POST', '/projects', {
    name,
    repoPath: new Repository().path,
    providerKind: 'command',
    providerConfig: { argv: ['sh', '-c', 'echo Hello > greeting.txt; echo Greeted'] },
  });
  return id;
}

async function connectClient(sdk, { type, command, args, url, headers }) {
  const client = new sdk.Client({ name: 'gate-e2e', version: '1' }, sdk.options);
  await client.connect(type === 'stdio'
    ? new sdk.StdioClientTransport({ command, args })
    : new sdk.StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  return client;
}

describe('mcp', () => {
  before(async () => {
    await server.start();
    const { token } = await server.request('POST', '/tokens', { role: 'agent' });
    entries.http = { type: 'http', url: `${server.url}/mcp`, headers: { Authorization: `Bearer ${token}` } };
  });
  after(() => server.stop());

  for (const transport of ['stdio', 'http']) {
    test(`Claude Code reads and writes over ${transport}, and is told of a refusal`, async () => {
      const name = `Reached over ${transport}`;
      const projectId = await connectProject(name);
      model.script({
        match: 'Plan with Gate',
        steps: [
          { mcp: 'project_list' },
          { mcp: 'timeline_replace_draft', arguments: keyed({ projectId, graph: oneStep('By Claude', []) }) },
          { mcp: 'step_start', arguments: keyed({ projectId, nodeId: 'absent' }) },
          { text: 'Planned.' },
        ],
      });
      const config = JSON.stringify({ mcpServers: { gate: entries[transport] } });
      const args = ['-p', '--strict-mcp-config', '--mcp-config', config, '--allowedTools', 'mcp__gate'];
      output('claude', args, { input: 'Plan with Gate', cwd: new Repository().path });

      const saw = model.sawBefore('Planned.');
      includes(saw, name);
      includes(saw, 'NOT_FOUND');
      const { nodes } = await server.request('GET', `/projects/${projectId}/timeline`);
      assert.equal(nodes.find((node) => node.key === 'S1').description, 'By Claude');
    });

    for (const [name, sdk] of Object.entries(SDKS)) {
      test(`${name} takes a step to review over ${transport}, and cannot approve it`, async (t) => {
        const projectId = await connectProject(name);
        const client = await connectClient(sdk, entries[transport]);
        t.after(() => client.close());
        const call = async (tool, input) => {
          const result = await client.callTool({ name: tool, arguments: input });
          assert.ok(!result.isError, JSON.stringify(result.content));
          return result.structuredContent;
        };

        assert.equal(client.getServerVersion().name, 'gate-mcp');
        const listed = (await client.listTools()).tools.map((tool) => tool.name);
        assert.deepEqual(TOOLS.filter((tool) => !listed.includes(tool)), []);
        assert.equal((await call('project_list', {})).projects[0].id, projectId);

        await call('timeline_replace_draft', keyed({ projectId, graph: oneStep('Greet', ['code']) }));
        const start = keyed({ projectId, nodeId: 's1' });
        const { id: runId } = await call('step_start', start);
        assert.equal((await call('step_start', start)).id, runId, 'a retry started another run');
        await server.ended(runId, 'review');
        includes((await call('run_get', { runId })).output, 'Greeted');

        const approval = keyed({ projectId, nodeId: 's1', decision: 'approved' });
        const refused = await client.callTool({ name: 'step_decide', arguments: approval });
        assert.equal(refused.isError, true);
        assert.equal(refused.structuredContent.error.code, 'HUMAN_REVIEW_REQUIRED');
        const { nodes } = await call('timeline_get', { projectId });
        assert.equal(nodes.find((node) => node.key === 'S1').status, 'review');
      });
    }
  }
});
