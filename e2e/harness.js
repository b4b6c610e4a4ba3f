// What the suites share. `e2e/run` starts each inside `tools/with-agent`, so HOME is a throwaway.

import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import readline from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

/** Only a failing test waits this long. */
export const PATIENCE_MS = Number(process.env.E2E_PATIENCE_MS ?? 240_000);
export const GATE = setting('GATE_BIN');
const REVIEWER_TOKEN = 'a-reviewer-token-for-the-suites';
/** The environment of a reviewer's script. `process.env` has no credential, like an agent's. */
export const REVIEWER_ENV = { ...process.env, GATE_REVIEWER_TOKEN: REVIEWER_TOKEN };

export function setting(name) {
  return process.env[name] ?? assert.fail(`${name} is not set: start the suites with e2e/run`);
}

/** Runs a program that must succeed, and gives what it printed. */
export function output(program, args, options) {
  const quiet = { encoding: 'utf8', stdio: 'pipe', timeout: PATIENCE_MS };
  return execFileSync(program, args, { ...quiet, ...options }).trim();
}

export function includes(text, part) {
  assert.ok(text.includes(part), `no ${JSON.stringify(part)} in:\n${text.slice(-6000)}`);
}

export async function until(what, probe) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(100)) {
    const found = await probe();
    if (found) return found;
  }
  assert.fail(`gave up waiting until ${what}`);
}

/** The arguments of a tool that changes something. */
export function keyed(input) {
  return { idempotencyKey: randomUUID(), ...input };
}

export const model = {
  /** Sets what the model answers (see `tools/scripted-model --help`), and forgets what it saw. */
  script(...rules) {
    fs.writeFileSync(setting('E2E_SCRIPT'), JSON.stringify({ rules }));
    fs.writeFileSync(setting('WITH_AGENT_LOG'), '');
  },

  /** Each request that it has answered since, as the step that it took and the text that it saw. */
  requests() {
    const lines = fs.readFileSync(setting('WITH_AGENT_LOG'), 'utf8').split('\n').filter(Boolean);
    const answered = lines.map((line) => JSON.parse(line)).filter(({ step }) => step);
    return answered.map(({ step, request }) => ({ step, saw: strings(request).join('\n') }));
  },

  /** The whole conversation, as it stood when the model ended its turn with this text. */
  sawBefore(text) {
    const request = this.requests().findLast(({ step }) => step.text === text);
    return request?.saw ?? assert.fail(`the model never got as far as ${JSON.stringify(text)}`);
  },
};

function strings(value) {
  return value && typeof value === 'object' ? Object.values(value).flatMap(strings) : [`${value}`];
}

/** A timeline with one step, `S1`, and a gate `TYPE-gate` for each type. */
export function oneStep(description, gateTypes) {
  return {
    nodes: [
      { id: 'm', key: 'M', kind: 'milestone', title: 'The work', description: '', parentId: null, ordinal: 0 },
      { id: 's1', key: 'S1', kind: 'step', title: 'The step', description, parentId: 'm', ordinal: 1 },
    ],
    edges: [],
    gates: gateTypes.map((type) => (
      { nodeId: 's1', type, title: `${type}-gate`, blocking: true, requiredEvidence: [], check: null }
    )),
  };
}

export class Repository {
  /** Commits to `main` whatever `fill` puts in a new folder. */
  constructor(fill = (folder) => fs.writeFileSync(path.join(folder, 'README.md'), '# Sample\n')) {
    this.path = fs.mkdtempSync(path.join(os.homedir(), 'project-'));
    fill(this.path);
    this.git('init', '--initial-branch=main');
    this.git('add', '--all');
    this.git('commit', '--message=Begin');
    this.base = this.git('rev-parse', 'main');
  }

  git(...args) {
    return output('git', args, { cwd: this.path });
  }

  /** A server writes the mirror on a timer, some time after it has replied. */
  mirrored() {
    return until('the mirror is written', () => this.git('status', '--porcelain', '--ignored').includes('!! .gate/'));
  }

  assertUntouched() {
    assert.equal(this.git('rev-parse', 'main'), this.base);
    assert.equal(this.git('branch', '--show-current'), 'main');
    // Gate's mirror, and its entry in .gitignore.
    assert.equal(this.git('status', '--porcelain', '--ignored'), '?? .gitignore\n!! .gate/');
  }
}

/** `gate serve`, and a reviewer's client for it. */
export class Server {
  async start() {
    this.process = spawn(GATE, ['serve', '--port', '0', '--json'], {
      env: { ...REVIEWER_ENV, LOG_LEVEL: 'warn' },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    this.exited = once(this.process, 'exit');
    for await (const line of readline.createInterface(this.process.stdout)) {
      this.url = JSON.parse(line).url;
      return;
    }
    assert.fail('gate serve ended before it listened');
  }

  async stop() {
    this.process.kill();
    await this.exited;
  }

  /** Gives the data of a request that must succeed. */
  async request(method, route, body) {
    const response = await fetch(`${this.url}/api/v1${route}`, {
      method,
      headers: {
        'Authorization': `Bearer ${REVIEWER_TOKEN}`,
        'Content-Type': 'application/json',
        'Idempotency-Key': randomUUID(),
        // The tests block while programs run, and would not see an idle connection close.
        'Connection': 'close',
      },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    const { data, error } = await response.json();
    assert.ok(response.ok, `${method} ${route}: ${JSON.stringify(error)}`);
    return data;
  }

  /** Waits for a run to end, which it must with this status. */
  async ended(runId, status) {
    const deadline = Date.now() + PATIENCE_MS;
    for (;;) {
      const run = await this.request('GET', `/runs/${runId}`);
      if (!['starting', 'running'].includes(run.status) || Date.now() > deadline) {
        assert.equal(run.status, status, `the run is ${run.status}:\n${run.output}`);
        return run;
      }
      await sleep(200);
    }
  }
}

/** Takes what Gate recorded for a run or a check. */
export function assertConfined(confinement) {
  assert.ok(confinement.landlockAbi >= 1, `not confined: ${JSON.stringify(confinement)}`);
  assert.equal(confinement.files, true);
}
