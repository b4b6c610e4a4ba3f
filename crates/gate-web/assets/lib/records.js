// What the pages of records share: keys for their lists.

import { all } from './dom.js';
import { shortcut } from './keys.js';

/** @param {number} by */
function focusRow(by) {
  const rows = all('[data-row]');
  rows[rows.findIndex((row) => row === document.activeElement) + by]?.focus();
}

shortcut('j', 'Go to the next row', () => focusRow(1));
shortcut('k', 'Go to the row before', () => focusRow(-1));
