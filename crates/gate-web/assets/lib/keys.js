// Keyboard shortcuts, and the help that lists them.
//
// `data-key="g t"` on an element makes those keys click it. `data-command` is its name in the help
// and in the palette.

import { all, make, on, one } from './dom.js';

const CHORD_MS = 1500;

/** @typedef {{label: string, keys?: string, icon?: ?Element, run: () => void}} Command */

/** @type {Command[]} */
const registered = [];
let pending = { key: '', time: 0 };

/**
 * Adds a shortcut that no element stands for.
 * @param {string} keys One key as `KeyboardEvent.key` names it, or two with a space between.
 * @param {string} label
 * @param {() => void} run
 */
export function shortcut(keys, label, run) {
  registered.push({ keys, label, run });
}

/** @returns {Command[]} What can be done on the page as it is now, the page's own first. */
export function commands() {
  const selector = ':is([data-key], [data-command]):not(:disabled)';
  const declared = [...all(`#main ${selector}`), ...all(`nav ${selector}`), ...all(selector)].map((element) => ({
    label: element.dataset.command ?? element.ariaLabel ?? element.textContent ?? '',
    keys: element.dataset.key,
    icon: element.querySelector('.icon, .avatar'),
    run: () => (element.matches('input, textarea') ? element.focus() : element.click()),
  }));
  return [...new Map([...registered, ...declared].map((command) => [command.label, command])).values()];
}

/** @param {string} keys */
export function chord(keys) {
  return make('span', { class: 'chord' }, ...keys.split(' ').map((key) => make('kbd', {}, key)));
}

document.addEventListener('keydown', (event) => {
  const typing = event.target instanceof Element && event.target.matches('input:not([type=checkbox]), textarea, select');
  const modified = event.ctrlKey || event.metaKey || event.altKey || event.key === 'Shift';
  if (typing || modified || event.defaultPrevented || document.querySelector('dialog[open], :popover-open')) return;
  const known = commands();
  const keys = pending.key && event.timeStamp - pending.time < CHORD_MS ? `${pending.key} ${event.key}` : event.key;
  const begins = known.some((command) => command.keys?.startsWith(`${keys} `));
  pending = { key: begins ? keys : '', time: event.timeStamp };
  const command = known.find((each) => each.keys === keys);
  if (!command) return;
  event.preventDefault();
  command.run();
});

on('click', '[data-open=keys]', () => {
  const fixed = [{ label: 'Search and commands', keys: 'Ctrl K' }, { label: 'Send a form', keys: 'Ctrl Enter' }];
  const rows = [...fixed, ...commands()].flatMap(({ label, keys }) => (
    keys ? [make('div', {}, make('dt', {}, label), make('dd', {}, chord(keys)))] : []
  ));
  one('#keys .keys').replaceChildren(...rows);
});
