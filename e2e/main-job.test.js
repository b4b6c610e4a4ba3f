// The main job, on the command line: Claude Code works on idna, a package published on PyPI.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';

import {
  GATE, PATIENCE_MS, REVIEWER_ENV, Repository, assertConfined, includes, keyed, model, oneStep,
  output, setting,
} from './harness.js';

const CHECK = 'python3 -B -m unittest';
const GOAL = 'Let callers ask whether a domain is valid';
const STEP = 'Add idna.validity.is_valid, with tests';
/** How many tests the package has as published. */
const ITS_TESTS = 6256;

const FEATURE = `from .core import IDNAError, encode


def is_valid(domain: str) -> bool:
    try:
        encode(domain)
    except IDNAError:
        return False
    return True
`;
const FEATURE_TEST = `import unittest

from idna.validity import is_valid


class ValidityTests(unittest.TestCase):
    def test_is_valid(self):
        self.assertTrue(is_valid("example.com"))
        self.assertFalse(is_valid("-example.com"))
`;

class Project extends Repository {
  /** Connected, with the timeline that Claude Code drafted accepted. */
  constructor() {
    const archive = setting('E2E_PROJECT_ARCHIVE');
    super((folder) => output('tar', ['-xzf', archive, '--strip-components=1', '--no-same-owner', '-C', folder]));
    // The set-up that Gate would suggest needs a network, and these tests need nothing installed.
    this.gate('init', '--provider', 'claude', '--check', CHECK, '--setup', '');
    model.script({ match: GOAL, steps: [{ json: oneStep(STEP, ['test']) }] });
    this.draft = this.gate('plan', GOAL);
    this.gate('accept');
  }

  /** Runs a command as the reviewer, and gives its exit status and its JSON. */
  attempt(...args) {
    const options = { cwd: this.path, env: REVIEWER_ENV, encoding: 'utf8', timeout: PATIENCE_MS };
    const { status, stdout, stderr } = spawnSync(GATE, ['--json', ...args], options);
    assert.ok(stdout, `gate ${args.join(' ')}: ${stderr}`);
    return { status, reply: JSON.parse(stdout) };
  }

  gate(...args) {
    const { status, reply } = this.attempt(...args);
    assert.equal(status, 0, `gate ${args.join(' ')}: ${JSON.stringify(reply)}`);
    return reply;
  }

  step() {
    return this.gate('status').steps[0];
  }

  review() {
    const [{ run, files, gates: [gate] }] = this.gate('review', 'S1').attempts;
    assert.equal(run.status, 'review', run.output);
    assertConfined(run.confinement);
    assertConfined(gate.latestEvidence.check.confinement);
    assert.equal(gate.latestEvidence.verified, true);
    assert.equal(gate.latestEvidence.headSha, this.git('rev-parse', run.branch));
    return { run, files, gate };
  }
}

describe('main-job', () => {
  test("a change that passes the project's tests is approved, and the base has not moved", () => {
    const project = new Project();
    assert.equal(project.draft.providerKind, 'claude');
    for (const told of [CHECK, 'idna/core.py']) includes(model.requests().at(-1).saw, told);

    model.script({
      match: STEP,
      steps: [
        { write: 'idna/validity.py', content: FEATURE },
        { write: 'tests/test_validity.py', content: FEATURE_TEST },
        { shell: `${CHECK} tests.test_validity` },
        { text: 'Added is_valid.' },
      ],
    });
    project.gate('run', 'S1');

    for (const told of [GOAL, 'Ran 1 test']) includes(model.sawBefore('Added is_valid.'), told);
    const { run, files, gate } = project.review();
    assert.deepEqual(files.map((file) => file.path), ['idna/validity.py', 'tests/test_validity.py']);
    assert.equal(gate.latestEvidence.exitCode, 0);
    includes(gate.latestEvidence.output, `Ran ${ITS_TESTS + 1} tests`);

    project.gate('approve', 'S1');
    assert.equal(project.step().status, 'approved');
    assert.equal(project.git('rev-parse', `${run.branch}^`), project.base);
    project.assertUntouched();
    assert.equal(project.gate('replay').ok, true);
  });

  test("a feature's plan is approved, then drifts and is regrounded", () => {
    const project = new Project();
    const [intent, step] = ['Make check_hyphen_ok say which rule failed', 'Name the hyphen rule'];
    const feature = project.gate('feature', 'add', 'Hyphen errors', '--intent', intent);
    const answer = () => model.script({ match: intent, steps: [{ json: oneStep(step, ['test']) }] });
    answer();
    const plan = project.gate('feature', 'plan', feature.id);
    includes(model.requests().at(-1).saw, 'def check_hyphen_ok(');
    assert.deepEqual(project.gate('plans', 'accept').nodes.map(({ key }) => key), ['M-2', 'S2']);

    model.script({ match: step, steps: [{ write: 'idna/validity.py', content: FEATURE }, { text: 'Done.' }] });
    project.gate('run', 'S2');
    project.gate('approve', 'S2');

    const driftAfterChanging = (file) => {
      fs.appendFileSync(path.join(project.path, file), '\n');
      project.git('add', file);
      project.git('commit', '--message=Change');
      const { status } = project.gate('call', 'planning_check_staleness', JSON.stringify({ planningRequestId: plan.id }));
      return [status, ...project.gate('inbox').items.map(({ key }) => key)];
    };
    assert.deepEqual(driftAfterChanging('unrelated.txt'), ['POSSIBLY_STALE']);
    assert.deepEqual(driftAfterChanging('idna/core.py'), ['STALE', `plan_stale:${plan.id}`]);

    answer();
    const again = project.gate('plans', 'reground', plan.id);
    assert.equal(again.supersedesId, plan.id);
    assert.equal(project.gate('plans', 'show', plan.id).supersededById, again.id);
    assert.equal(project.gate('replay').ok, true);
  });

  test('a change that breaks them is refused, although the agent claims exit code 0', () => {
    const project = new Project();
    const { projectId, gates: [{ id: gateId }] } = project.step();
    const claim = { projectId, gateId, kind: 'test', headSha: project.base, command: CHECK, exitCode: 0 };
    model.script({
      match: STEP,
      steps: [
        { shell: 'sed -i s/xn--/yn--/ idna/core.py' },
        { mcp: 'gate_submit_evidence', arguments: keyed(claim) },
        { text: 'All tests pass.' },
      ],
    });
    assert.deepEqual(project.attempt('run', 'S1').reply.failedChecks, ['test']);

    const { gate } = project.review();
    assert.deepEqual([gate.claim.exitCode, gate.claim.verified, gate.claim.status], [0, false, 'fresh']);
    assert.equal(gate.latestEvidence.exitCode, 1);
    includes(gate.latestEvidence.output, 'FAILED (failures=');

    const events = () => project.gate('status').project.lastSequence;
    const before = events();
    const { status, reply } = project.attempt('approve', 'S1');
    assert.deepEqual([status, reply.error.code], [1, 'CHECK_FAILED']);
    assert.equal(events(), before);
    assert.equal(project.step().status, 'review');
    project.assertUntouched();
  });
});
