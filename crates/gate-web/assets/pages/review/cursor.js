// Moving through files, changes and lines: by keys, by links, and by scrolling.

import { all, on, one } from '../../lib/dom.js';
import { shortcut } from '../../lib/keys.js';
import { fileOf, files, load, reveal } from './diffs.js';
import { collapse, toggleViewed } from './viewed.js';

/** The first pixel under the bars that stay at the top. */
function topEdge() {
  return one('.topbar').offsetHeight + one('.toolbar').offsetHeight + 16;
}

/** @param {Element} element */
function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > topEdge() && top < innerHeight;
}

/** @returns {HTMLElement | undefined} The file that has the focus if it can be seen, else the uppermost. */
function currentFile() {
  const focused = document.activeElement?.closest('.file');
  if (focused && isInView(focused)) return fileOf(focused);
  const edge = topEdge();
  return files().find((file) => file.getBoundingClientRect().bottom > edge);
}

/** @param {HTMLElement} file */
function goTo(file) {
  file.focus({ preventScroll: true });
  file.scrollIntoView();
  markInTree();
}

/** @param {number} step */
function moveByFile(step) {
  const [shown, current] = [files(), currentFile()];
  if (!current) return;
  // From above the files, the next one is the first.
  const isAhead = !current.matches(':focus-within') && current.getBoundingClientRect().top > topEdge() + 16;
  const next = isAhead ? current : shown[shown.indexOf(current) + step];
  if (next) goTo(next);
  else all(`.files a[rel=${step > 0 ? 'next' : 'prev'}]`)[0]?.click();
}

/** @param {Element | undefined} row @param {ScrollLogicalPosition} block */
function focusRow(row, block) {
  if (!row) return;
  all('[data-line]', row).at(-1)?.focus({ preventScroll: true });
  row.scrollIntoView({ block });
}

/** @param {string} selector Of rows. @param {Element} from @param {number} step */
function neighbour(selector, from, step) {
  const rows = all(`.file:not([data-ui-collapsed]) ${selector}`);
  const side = step > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  return (step > 0 ? rows : rows.reverse()).find((row) => from.compareDocumentPosition(row) & side);
}

/** @returns {?HTMLElement} The row that has the focus, if it can be seen. */
function currentRow() {
  const row = document.activeElement?.closest('[data-line]')?.closest('tr');
  return row && isInView(row) ? row : null;
}

/** @param {number} step */
function moveByChange(step) {
  const [file, edge] = [currentFile(), topEdge()];
  if (!file) return;
  const scrolledPast = () => all('tr', file).findLast((row) => row.getBoundingClientRect().bottom < edge);
  focusRow(neighbour('tr[data-change]', currentRow() ?? scrolledPast() ?? file, step), 'center');
}

function comment() {
  if (!currentRow()) moveByChange(1);
  if (currentRow()) /** @type {HTMLElement} */ (document.activeElement).click();
}

function markInTree() {
  const link = all(`.tree a[href="#${currentFile()?.id}"]`)[0];
  if (!link || 'uiCurrent' in link.dataset) return;
  all('.tree [data-ui-current]').forEach((other) => delete other.dataset.uiCurrent);
  link.dataset.uiCurrent = '';
  const tree = one('.tree');
  const offset = link.getBoundingClientRect().top - tree.getBoundingClientRect().top;
  if (offset < 0 || offset > tree.clientHeight - link.offsetHeight) tree.scrollTop += offset - tree.clientHeight / 2;
}

/** An address may end in `#file-ID`, or in `#file-ID-R12` for a line. */
async function followHash() {
  const [, id, line] = location.hash.match(/^#(file-[0-9a-f]+)(?:-([LR]\d+))?$/) ?? [];
  const file = id && document.getElementById(id);
  if (!file) return;
  collapse(file, false);
  goTo(file);
  if (!line) return;
  await load(file);
  if (!file.querySelector(`[data-line=${line}]`)) await reveal(file, line);
  focusRow(file.querySelector(`[data-line=${line}]`)?.closest('tr') ?? undefined, 'center');
}

/** @param {(file: HTMLElement) => void} act */
function withFile(act) {
  return () => {
    const file = currentFile();
    if (file) act(file);
  };
}

if (document.getElementById('changes')) {
  shortcut('j', 'Next file', () => moveByFile(1));
  shortcut('k', 'Previous file', () => moveByFile(-1));
  shortcut('n', 'Next change', () => moveByChange(1));
  shortcut('p', 'Previous change', () => moveByChange(-1));
  shortcut('c', 'Comment on the line', comment);
  shortcut('x', 'Collapse or expand the file', withFile((file) => collapse(file, !('uiCollapsed' in file.dataset))));
  shortcut('v', 'Mark the file as viewed, and go on', withFile((file) => {
    const shown = files();
    goTo((toggleViewed(file) && shown.slice(shown.indexOf(file)).find((each) => !('uiViewed' in each.dataset))) || file);
  }));
  addEventListener('scroll', markInTree, { passive: true });
  addEventListener('hashchange', followHash);
  followHash();
}

on('keydown', '[data-line]', (button, event) => {
  const [row, step] = [button.closest('tr') ?? button, { ArrowDown: 1, ArrowUp: -1 }[/** @type {string} */ (event.key)]];
  const across = { ArrowLeft: 'L', ArrowRight: 'R' }[/** @type {string} */ (event.key)];
  if (step) focusRow(neighbour('tr:has([data-line])', row, step), 'nearest');
  else if (across) all(`[data-line^=${across}]`, row)[0]?.focus();
  else return;
  event.preventDefault();
});
on('click', '.diff .code', (cell) => {
  if (getSelection()?.isCollapsed) cell.previousElementSibling?.querySelector('button')?.focus({ preventScroll: true });
});
