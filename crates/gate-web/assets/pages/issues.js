import '../lib/drafting.js';
import '../lib/records.js';
import { call } from '../lib/api.js';
import { all, on } from '../lib/dom.js';
import { defineAction } from '../lib/forms.js';

defineAction('note', ({ body, tags }) => {
  const names = /** @type {string} */ (tags).split(',').map((name) => name.trim());
  return call('note_create', { body, tags: names.filter(Boolean) });
});

/**
 * A drop presses the button that moves the dragged card to that column, if it has one.
 * @param {HTMLElement} column
 * @returns {HTMLElement | undefined}
 */
function moveTo(column) {
  return all(`[data-ui-dragged] [data-to=${column.dataset.status}]`)[0];
}

/** @param {string} attribute */
function clear(attribute) {
  all(`[${attribute}]`).forEach((element) => element.removeAttribute(attribute));
}

function endDrag() {
  ['data-ui-dragged', 'data-ui-over'].forEach(clear);
}

on('dragstart', '.issue-card', (card, event) => {
  endDrag();
  event.dataTransfer.setData('application/x-gate-issue', card.id);
  event.dataTransfer.effectAllowed = 'move';
  card.dataset.uiDragged = '';
});
on('dragover', '.issue-column', (column, event) => {
  clear('data-ui-over');
  if (!moveTo(column)) return;
  event.preventDefault();
  column.dataset.uiOver = '';
});
on('drop', '.issue-column', (column, event) => {
  event.preventDefault();
  moveTo(column)?.click();
  endDrag();
});
document.addEventListener('dragend', endDrag);
