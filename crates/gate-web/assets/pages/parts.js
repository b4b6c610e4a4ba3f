// What the pages of records share: keys for their lists, and the clock of a plan being made.

import { all, on, one } from '../lib/dom.js';
import { shortcut } from '../lib/keys.js';

/** @param {number} by */
function focusRow(by) {
  const rows = all('[data-row]');
  rows[rows.findIndex((row) => row === document.activeElement) + by]?.focus();
}

shortcut('j', 'Go to the next row', () => focusRow(1));
shortcut('k', 'Go to the row before', () => focusRow(-1));

on('submit', '#planner', (form) => {
  const clock = one('[data-planning-clock]', form);
  clock.dataset.since = new Date().toISOString();
  clock.textContent = '0s';
});
