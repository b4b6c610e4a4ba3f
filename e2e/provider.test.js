// One real agent CLI, confined, through all that Gate asks of a provider.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { after, before, describe, test } from 'node:test';

import {
  Repository, Server, assertConfined, includes, keyed, model, oneStep, setting,
} from './harness.js';

const GEMINI = { settings: '.gemini/settings.json', home: '$GEMINI_CLI_HOME/.gemini', signIn: 'GEMINI_API_KEY' };
/**
 * `home` is where a run finds the private stand-in for the folder of the user's `settings`.
 * `live` is set where tokens arrive as the agent works, so that a limit can stop it midway.
 */
const PROVIDERS = {
  claude: {
    settings: '.claude/settings.json',
    home: '$CLAUDE_CONFIG_DIR',
    signIn: 'claude auth login',
    live: true,
    costs: true,
  },
  codex: { settings: '.codex/config.toml', home: '$CODEX_HOME', signIn: 'codex login' },
  gemini: GEMINI,
  opencode: {
    settings: '.config/opencode/opencode.json',
    home: '$XDG_CONFIG_HOME/opencode',
    signIn: 'opencode auth login',
    live: true,
    costs: true,
  },
  copilot: { settings: '.copilot/settings.json', home: '$COPILOT_HOME', signIn: 'copilot login' },
  acp: { ...GEMINI, config: { acpArgv: ['gemini', '--acp'] } },
};

const GOAL = 'Welcome the visitors';
const STEP = 'Put a greeting in greeting.txt';
// Gate checks the first. The second has no check, so it needs the agent's evidence.
const GRAPH = oneStep(STEP, ['test', 'build']);

const kind = setting('E2E_SUITE');
const provider = PROVIDERS[kind];
const server = new Server();

class Project {
  repository = new Repository();

  static async connect(policy) {
    const project = new Project();
    ({ id: project.id } = await server.request('POST', '/projects', {
      name: kind,
      repoPath: project.repository.path,
      providerKind: kind,
      providerConfig: provider.config ?? {},
      checks: { test: { command: 'grep Hello greeting.txt' } },
      ...policy,
    }));
    return project;
  }

  static async planned(policy) {
    const project = await Project.connect(policy);
    await project.request('PUT', '/timeline', GRAPH);
    return project;
  }

  request(method, route, body) {
    return server.request(method, `/projects/${this.id}${route}`, body);
  }

  async run(status) {
    const started = await this.request('POST', '/runs', { nodeId: 's1' });
    return server.ended(started.id, status);
  }

  async gate(type) {
    const { attempts } = await this.request('GET', '/steps/s1/review');
    return attempts[0].gates.find((gate) => gate.type === type);
  }
}

/** The scripted model charges the same for every request. */
function assertUsage({ costMicros, ...tokens }) {
  const calls = model.requests().length;
  assert.ok(calls > 0);
  assert.deepEqual(tokens, { inputTokens: 120 * calls, cachedTokens: 20 * calls, outputTokens: 30 * calls });
  assert.equal(costMicros > 0, provider.costs ?? false);
}

function filesUnder(folder) {
  const entries = fs.readdirSync(folder, { recursive: true }).map((name) => path.join(folder, name));
  const content = (entry) => (fs.statSync(entry).isFile() ? fs.readFileSync(entry, 'utf8') : null);
  return Object.fromEntries(entries.map((entry) => [entry, content(entry)]));
}

describe(kind, () => {
  before(() => server.start());
  after(() => server.stop());

  // Each of these goes on from the one before.
  describe('from a goal to an approval', () => {
    let project, evidence, first;

    test('drafts a timeline', async () => {
      project = await Project.connect();
      model.script({ match: GOAL, steps: [{ json: GRAPH }] });
      const draft = await project.request('POST', '/timeline/drafts', { goal: GOAL });

      assert.deepEqual(draft.graph.nodes.map((node) => node.key), ['M', 'S1']);
      assert.equal(draft.repaired, false);
      assertUsage(draft.usage);
      await project.repository.mirrored();
      project.repository.assertUntouched();

      const { timeline } = await project.request('POST', `/timeline/drafts/${draft.id}/accept`, {});
      const gateId = timeline.gates.find((gate) => gate.type === 'build').id;
      const claim = { projectId: project.id, gateId, kind: 'build', headSha: project.repository.base };
      evidence = (output) => ({ mcp: 'gate_submit_evidence', arguments: keyed({ ...claim, output }) });
    });

    test('runs the step confined, and reports its usage', async () => {
      const edit = { write: 'greeting.txt', content: 'Hello\n' };
      model.script({ match: STEP, steps: [edit, evidence('First build'), { text: 'I have greeted.' }] });
      first = await project.run('review');

      assertConfined(first.confinement);
      assertUsage(first.usage);
      includes(first.output, 'I have greeted.');
      assert.deepEqual(first.warnings, []);
      const { repository } = project;
      assert.equal(repository.git('diff', '--name-only', 'main', first.branch), 'greeting.txt');
      assert.equal(repository.git('show', `${first.headSha}:greeting.txt`), 'Hello');
      const { verified, exitCode } = (await project.gate('test')).latestEvidence;
      assert.deepEqual({ verified, exitCode }, { verified: true, exitCode: 0 });
    });

    test("has called a Gate tool, whose evidence is fresh after Gate's commit", async () => {
      const { latestEvidence, evidenceState, canApprove } = await project.gate('build');

      assert.ok(latestEvidence, `no evidence came from the run:\n${first.output}`);
      assert.equal(latestEvidence.output, 'First build');
      assert.equal(latestEvidence.actorId, `run:${first.id}`);
      assert.equal(latestEvidence.verified, false);
      assert.equal(latestEvidence.tree, project.repository.git('rev-parse', `${first.headSha}^{tree}`));
      assert.deepEqual({ evidenceState, canApprove }, { evidenceState: 'fresh', canApprove: true });
    });

    test('takes a follow-up in the same conversation and worktree', async () => {
      const note = 'Too curt for our visitors';
      const comments = [
        { path: 'greeting.txt', line: 1, body: 'Add a welcome after this' },
        { path: 'README.md', line: 1, body: 'Leave this title alone' },
      ];
      const edit = { shell: 'echo Welcome >> greeting.txt' };
      model.script({ match: note, steps: [edit, evidence('Second build'), { text: 'Now warmer.' }] });
      await project.request('POST', '/steps/s1/decisions', { decision: 'rejected', note, comments });
      const [newest] = await project.request('GET', '/runs');
      const second = await server.ended(newest.id, 'review');

      assert.deepEqual([second.reason, second.follows], ['follow_up', first.id]);
      assert.ok(first.providerSessionId);
      assert.equal(second.providerSessionId, first.providerSessionId);
      assert.equal(second.worktreePath, first.worktreePath);
      const saw = model.sawBefore('Now warmer.');
      // Gate's prompt does not hold the agent's earlier words, so only the CLI's history can.
      includes(saw, 'I have greeted.');
      includes(saw, note);
      for (const comment of comments) {
        assert.match(saw, new RegExp(`${comment.path}:${comment.line} .*${comment.body}`));
      }
      assertConfined(second.confinement);
      assertUsage(second.usage);
      assert.equal(project.repository.git('show', `${second.headSha}:greeting.txt`), 'Hello\nWelcome');
    });

    test('is approved, with the base where it was', async () => {
      const { step } = await project.request('POST', '/steps/s1/decisions', { decision: 'approved' });

      assert.equal(step.status, 'approved');
      project.repository.assertUntouched();
    });
  });

  test("cannot leave anything in the user's agent settings", async () => {
    const settings = path.join(os.homedir(), provider.settings);
    const folder = path.dirname(settings);
    fs.mkdirSync(path.join(folder, 'skills/mine'), { recursive: true });
    if (!fs.existsSync(settings)) fs.writeFileSync(settings, '{}\n');
    const untouched = filesUnder(folder);
    const expected = [
      `refused ${settings}`,
      `refused ${folder}/note.md`,
      `refused ${provider.home}/skills/mine/note.md`,
      `wrote ${provider.home}/${path.basename(settings)}`,
    ];
    const attempts = expected.map((line) => line.split(' ')[1]).map((file) => (
      `if echo >> "${file}"; then echo 'wrote ${file}'; else echo 'refused ${file}'; fi`
    ));
    // In a script, so that it is Gate's confinement that refuses, and not the CLI's own rules.
    const script = path.join(os.homedir(), 'attempts.sh');
    fs.writeFileSync(script, ['set -u', ...attempts].join('\n'));
    const shell = `sh ${script} > attempts.txt`;
    model.script({ match: STEP, steps: [{ shell }, { text: 'I tried.' }] });
    const project = await Project.planned();
    const run = await project.run('review');

    assert.deepEqual(project.repository.git('show', `${run.headSha}:attempts.txt`).split('\n'), expected);
    assert.deepEqual(filesUnder(folder), untouched);
  });

  test('fails on a 401, with the reason and the remedy', async () => {
    model.script({ steps: [{ status: 401 }] });
    const project = await Project.planned();
    const { error } = await project.run('failed');

    assert.deepEqual([error.code, error.details.reason], ['PROVIDER_FAILED', 'authentication']);
    includes(error.message, 'login failed');
    includes(error.hint, provider.signIn);
  });

  if (provider.live) {
    test('is stopped at a token limit', async () => {
      const steps = Array.from({ length: 30 }, (_, turn) => ({ shell: `echo ${turn}`, delay: 0.5 }));
      model.script({ match: STEP, steps });
      const project = await Project.planned({ runLimits: { tokens: 300 } });
      const { error, usage } = await project.run('failed');

      assert.deepEqual([error.code, error.details.limit], ['LIMIT_REACHED', 'runLimits.tokens']);
      assert.ok(usage.inputTokens + usage.outputTokens >= 300, JSON.stringify(usage));
      assert.ok(model.requests().length < steps.length, 'it ran to its end');
    });
  }
});
