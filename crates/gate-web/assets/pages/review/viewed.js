// Files that a person has marked as viewed. A mark is of a content, so it lapses when the file changes.

import { all, on, one, onRender } from '../../lib/dom.js';
import { fileOf, files, loadNext } from './diffs.js';

function storageKey() {
  return `gate.review.viewed.${one('#app').dataset.project}.${one('#review').dataset.step}`;
}

/** @returns {Record<string, string | undefined>} The content at which each file was viewed. */
function marks() {
  return JSON.parse(localStorage.getItem(storageKey()) ?? '{}');
}

/** @param {HTMLElement} file @param {boolean} collapsed */
export function collapse(file, collapsed) {
  file.toggleAttribute('data-ui-collapsed', collapsed);
  one('[data-collapse]', file).ariaExpanded = String(!collapsed);
  if (file.getBoundingClientRect().top < 0) file.scrollIntoView();
  loadNext();
}

/** @param {HTMLElement} file @returns {boolean} Whether it is now marked. */
export function toggleViewed(file) {
  const viewed = !('uiViewed' in file.dataset);
  localStorage.setItem(storageKey(), JSON.stringify({ ...marks(), [file.id]: viewed ? file.dataset.content : undefined }));
  showMarks();
  collapse(file, viewed);
  return viewed;
}

function showMarks() {
  const shown = files();
  if (!shown.length) return;
  const known = marks();
  for (const file of shown) {
    const viewed = known[file.id] === file.dataset.content;
    if (viewed !== 'uiViewed' in file.dataset) file.toggleAttribute('data-ui-collapsed', viewed);
    file.toggleAttribute('data-ui-viewed', viewed);
    /** @type {HTMLInputElement} */ (one('[data-viewed]', file)).checked = viewed;
    one('[data-collapse]', file).ariaExpanded = String(!('uiCollapsed' in file.dataset));
    document.querySelector(`.tree a[href="#${file.id}"]`)?.toggleAttribute('data-ui-viewed', viewed);
  }
  const viewed = all('.file[data-ui-viewed]').length;
  Object.assign(one('#progress progress'), { max: shown.length, value: viewed });
  one('#progress span').textContent = `${viewed} of ${shown.length} viewed`;
  // Only someone who uses the marks is reminded of them.
  const reminds = viewed > 0 && viewed < shown.length && 'complete' in one('#changes').dataset;
  for (const place of all('[data-unviewed]')) {
    place.textContent = reminds ? `You have marked ${viewed} of its ${shown.length} files as viewed.` : '';
  }
}

onRender(showMarks);
on('change', '[data-viewed]', (box) => toggleViewed(fileOf(box)));
on('click', '[data-collapse]', (button) => collapse(fileOf(button), button.ariaExpanded === 'true'));
