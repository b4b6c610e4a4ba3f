import '../lib/drafting.js';
import { ApiError, call, newId } from '../lib/api.js';
import { all, onRender } from '../lib/dom.js';
import { defineAction } from '../lib/forms.js';
import { shortcut } from '../lib/keys.js';

/** @typedef {Record<string, any>} Item */
/** @typedef {{nodes: Item[], edges: Item[], gates: Item[]}} Graph */

const EDIT_TRIES = 3;

/**
 * An edit is made to the timeline as it is at that moment, so that it undoes nobody else's. If a write
 * comes between the read and the save, the edit is made again on top of it.
 * @param {string} name
 * @param {(graph: Graph, input: Item, source: HTMLElement) => Item | void} change
 */
function defineEdit(name, change) {
  defineAction(name, async (input, source) => {
    for (let tries = 1; ; tries++) {
      const { nodes, edges, gates, version } = await call('timeline_get');
      const graph = { nodes, edges, gates: gates.filter((/** @type {Item} */ gate) => !gate.implicit && !gate.inheritedFrom) };
      const reply = change(graph, input, source);
      for (const list of Object.values(graph)) list.forEach(slim);
      try {
        await call('timeline_replace_draft', { graph, ifVersion: version });
        return reply;
      } catch (error) {
        if (tries === EDIT_TRIES || !(error instanceof ApiError && error.code === 'TIMELINE_CHANGED')) throw error;
      }
    }
  });
}

/**
 * Leaves out what Gate works out itself, which keeps a large timeline within the request limit.
 * @param {Item} item
 */
function slim(item) {
  for (const name of ['status', 'projectId', 'hold', 'agentEdit', 'implicit', 'accepted']) delete item[name];
  for (const name of Object.keys(item)) if (item[name] === null) delete item[name];
}

/** @param {Item[]} nodes @param {string} prefix */
function freeKey(nodes, prefix) {
  const taken = new Set(nodes.map((node) => node.key));
  let number = 1;
  while (taken.has(`${prefix}${number}`)) number += 1;
  return `${prefix}${number}`;
}

defineEdit('add_node', ({ nodes }, input) => {
  const parent = nodes.find((node) => node.id === input.parentId);
  const ordinal = Math.max(-1, ...nodes.map((node) => node.ordinal)) + 1;
  const node = { ...input, id: newId(), key: freeKey(nodes, parent ? `${parent.key}.` : 'M'), ordinal };
  nodes.push(node);
  return node;
});

defineEdit('edit_node', ({ nodes }, input, form) => {
  const node = nodes.find((each) => each.id === input.id);
  if (!node) throw new Error('This has been removed from the timeline.');
  for (const name of all('[data-ui-edited]', form).map((field) => field.getAttribute('name') ?? '')) node[name] = input[name];
});

defineEdit('delete_node', (graph, { id }) => {
  graph.nodes = graph.nodes.filter((node) => node.id !== id && node.parentId !== id);
  const left = new Set(graph.nodes.map((node) => node.id));
  graph.edges = graph.edges.filter((edge) => left.has(edge.fromNodeId) && left.has(edge.toNodeId));
  graph.gates = graph.gates.filter((gate) => left.has(gate.nodeId));
});

defineEdit('add_edge', ({ edges }, edge) => void edges.push(edge));
defineEdit('add_gate', ({ gates }, gate) => void gates.push(gate));

defineEdit('delete_edge', (graph, { fromNodeId, toNodeId }) => {
  graph.edges = graph.edges.filter((edge) => edge.fromNodeId !== fromNodeId || edge.toNodeId !== toNodeId);
});

defineEdit('delete_gate', (graph, { id }) => {
  graph.gates = graph.gates.filter((gate) => gate.id !== id);
});

defineAction('compete', ({ nodeId, attempts }) => {
  const chosen = Object.values(attempts).filter((attempt) => attempt.providerKind !== 'none');
  return call('step_start', { nodeId, attempts: chosen });
});

defineAction('start_next', async () => {
  const started = await call('step_schedule');
  if (!started.length) throw new Error('Nothing was started. Start a step by itself to see what holds it.');
});

/** @param {number} by */
function selectNeighbour(by) {
  const steps = all('.step-card[href], .step-row[href]');
  const next = steps[steps.findIndex((step) => step.hasAttribute('aria-current')) + by];
  next?.focus();
  next?.click();
}

if (location.pathname.endsWith('/timeline')) {
  shortcut('j', 'Select the next step', () => selectNeighbour(1));
  shortcut('k', 'Select the step before', () => selectNeighbour(-1));
}

/** @type {string | undefined} */
let revealed;
onRender(() => {
  const selected = document.querySelector(':is(.step-card, .step-row)[aria-current]');
  if (selected?.id !== revealed) selected?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  revealed = selected?.id;
});
