// The command palette: every command of the page, and the project's steps.

import { call } from './api.js';
import { make, on, one } from './dom.js';
import { chord, commands } from './keys.js';
import { navigate } from './live.js';

const MOST_SHOWN = 50;

const dialog = /** @type {HTMLDialogElement} */ (one('#palette'));
const input = /** @type {HTMLInputElement} */ (one('input', dialog));
const list = one('#commands');
/** @type {import('./keys.js').Command[]} */
let offered = [];
let matches = offered;
let chosen = 0;

function filter() {
  const words = input.value.toLowerCase().split(/\s+/);
  matches = offered.filter(({ label }) => words.every((word) => label.toLowerCase().includes(word))).slice(0, MOST_SHOWN);
  list.replaceChildren(...matches.map(({ label, keys, icon }, index) => make(
    'li', { id: `command-${index}`, role: 'option', 'data-index': `${index}` },
    icon?.cloneNode(true) ?? make('span', { class: 'icon' }),
    make('span', { class: 'grow truncate' }, label),
    keys ? chord(keys) : '',
  )));
  one('.palette-empty').hidden = matches.length > 0;
}

/** @param {number} index */
function choose(index) {
  chosen = (index + matches.length) % matches.length || 0;
  [...list.children].forEach((item, at) => item.setAttribute('aria-selected', `${at === chosen}`));
  input.setAttribute('aria-activedescendant', list.children[chosen]?.id ?? '');
  list.children[chosen]?.scrollIntoView({ block: 'nearest' });
}

function run() {
  dialog.close();
  matches[chosen]?.run();
}

async function fill() {
  [offered, input.value] = [commands(), ''];
  filter();
  choose(0);
  const { project } = one('#app').dataset;
  if (!project) return;
  // Without the server the palette still has the page's own commands.
  const { nodes } = await call('timeline_get').catch(() => ({ nodes: [] }));
  const icon = document.querySelector('[data-key="g t"] .icon');
  offered = commands().concat(nodes.map((/** @type {{id: string, key: string, title: string}} */ node) => ({
    label: `${node.key} ${node.title}`,
    icon,
    run: () => navigate(`/projects/${project}/timeline?node=${encodeURIComponent(node.id)}`),
  })));
  filter();
  choose(chosen);
}

on('click', '[data-open=palette]', fill);
on('pointermove', '#commands li', (item) => choose(Number(item.dataset.index)));
on('click', '#commands li', (item) => {
  choose(Number(item.dataset.index));
  run();
});
dialog.addEventListener('click', ({ target }) => target === dialog && dialog.close());
input.addEventListener('input', () => {
  filter();
  choose(0);
});
input.addEventListener('keydown', (event) => {
  const act = { ArrowDown: () => choose(chosen + 1), ArrowUp: () => choose(chosen - 1), Enter: run }[event.key];
  if (!act) return;
  event.preventDefault();
  act();
});
document.addEventListener('keydown', (event) => {
  if (event.key !== 'k' || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  if (dialog.open) dialog.close();
  else one('[data-open=palette]').click();
});
