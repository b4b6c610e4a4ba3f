// A repository whose agent is a shell script for each step.

import fs from 'node:fs';

import { output, until } from '../harness.js';

export class Project {
  /** Commits `files` to a new repository, which is not yet connected. */
  constructor(gate, name, files = { 'README.md': `# ${name}\n` }) {
    Object.assign(this, { gate, name, path: `${gate.root}/${name}`, scripts: `${gate.root}/scripts/${name}` });
    for (const [file, text] of Object.entries(files)) gate.write(`${name}/${file}`, text);
    this.git('init', '--initial-branch=main');
    this.git('add', '--all');
    this.git('commit', '--message=Begin');
    /** A shell line. With no step, it is being asked for a draft. */
    this.agentCommand = `exec sh "${this.scripts}/\${GATE_STEP_KEY:-draft}"`;
  }

  git(...args) {
    return output('git', args, { cwd: this.path, env: this.gate.env });
  }

  async connect(policy = {}) {
    const { id } = await this.gate.request('POST', '/projects', {
      name: this.name,
      repoPath: this.path,
      providerKind: 'command',
      providerConfig: { argv: ['sh', '-c', this.agentCommand] },
      allowUnconfined: true,
      desktopNotifications: false,
      ...policy,
    });
    this.id = id;
    return this;
  }

  /** The address of one of its pages. */
  page(rest) {
    return `/projects/${this.id}/${rest}`;
  }

  request(method, route, body) {
    return this.gate.request(method, `/projects/${this.id}${route}`, body);
  }

  /**
   * Sets the script of a step, or of `draft`. It runs in the worktree, with the prompt on stdin.
   * In it, `await NAME` waits for `release(NAME)`.
   */
  agent(key, script) {
    const prelude = `await() { until [ -e "${this.scripts}/$1.released" ]; do sleep 0.1; done; }`;
    this.gate.write(`scripts/${this.name}/${key}`, `${prelude}\n${script}\n`);
  }

  release(name) {
    fs.writeFileSync(`${this.scripts}/${name}.released`, '');
  }

  /** Waits for a step to have this status, and gives its latest run. */
  async reach(key, status) {
    const step = await until(`${key} is ${status}`, async () => {
      const { steps } = await this.request('GET', '/status');
      return steps.find((each) => each.key === key && each.status === status);
    });
    return step.runs.at(-1);
  }

  /** Starts a step whose id is its key. */
  async run(key, status = 'review') {
    await this.request('POST', '/runs', { nodeId: key });
    return this.reach(key, status);
  }

  decide(key, decision, verdict = {}) {
    return this.request('POST', `/steps/${key}/decisions`, { decision, ...verdict });
  }
}

/** Shell lines that write these files. */
export function writes(files) {
  const lines = Object.entries(files).map(([file, text]) => `mkdir -p "$(dirname '${file}')"\ncat > '${file}' <<'END_OF_FILE'\n${text}END_OF_FILE`);
  return lines.join('\n');
}

/**
 * A timeline from `[key, title, {after, gates, ...fields}]` rows. Ids are keys, and `M1.2` is a step
 * of `M1`.
 */
export function timeline(rows) {
  const graph = { nodes: [], edges: [], gates: [] };
  for (const [key, title, { after = [], gates = [], ...fields } = {}] of rows) {
    const parentId = key.includes('.') ? key.split('.')[0] : null;
    graph.nodes.push({ id: key, key, title, kind: parentId ? 'step' : 'milestone', parentId, ...fields });
    graph.edges.push(...after.map((fromNodeId) => ({ fromNodeId, toNodeId: key, type: 'depends_on' })));
    graph.gates.push(...gates.map(([type, title]) => ({ nodeId: key, type, title })));
  }
  return graph;
}

/** A chain of milestones, each with a tree of 19 steps. */
export function largeTimeline(nodes) {
  return timeline(Array.from({ length: nodes }, (_, index) => {
    const [milestone, step] = [Math.floor(index / 20) + 1, index % 20];
    if (!step) return [`M${milestone}`, `Milestone ${milestone}`, { after: milestone > 1 ? [`M${milestone - 1}`] : [] }];
    return [`M${milestone}.${step}`, `Step ${index}`, { after: step > 1 ? [`M${milestone}.${Math.floor(step / 2)}`] : [] }];
  }));
}
