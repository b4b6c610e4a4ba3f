// Writing line comments. A comment that is half typed outlives a live update and a reload.

import { all, make, on, one } from '../../lib/dom.js';
import { draftKey } from '../../lib/live.js';
import { fileOf, reveal } from './diffs.js';

/** @typedef {{file: string, commit: string, line: string, id: string}} Place `line` is such as `R12`; `id` is a draft's, or empty. */

/** @type {Map<string, HTMLElement>} The open forms, by the name of their place. */
const forms = new Map();

/** @param {Place} place */
function nameOf({ file, commit, line, id }) {
  return ['comment', one('#review').dataset.run, file, commit, line, id].join('.');
}

/** @param {string} name @returns {Place} */
function placeOf(name) {
  const [file, commit, line, id] = name.split('.').slice(-4);
  return { file, commit, line, id };
}

/** @param {string} line */
function commitOf(line) {
  return one('#changes').dataset[line.startsWith('L') ? 'from' : 'to'] ?? '';
}

/** @param {HTMLElement} form */
function fieldOf(form) {
  return /** @type {HTMLTextAreaElement} */ (one('textarea', form));
}

/** @param {HTMLElement} file @param {Place} place */
function makeForm(file, place) {
  const { content } = /** @type {HTMLTemplateElement} */ (one('#composer'));
  const form = /** @type {HTMLElement} */ (document.importNode(one('form', content), true));
  const [isOld, line, field] = [place.line.startsWith('L'), Number(place.line.slice(1)), fieldOf(form)];
  const path = isOld ? file.dataset.oldPath : file.dataset.path;
  form.dataset.input = JSON.stringify({ runId: one('#review').dataset.run, path, line, commit: place.commit, commentId: place.id || undefined });
  field.dataset.draft = nameOf(place);
  field.ariaLabel = `Your comment on ${isOld ? 'old line' : 'line'} ${line}`;
  if (place.id) {
    field.defaultValue = file.querySelector(`[data-comment="${place.id}"] > p`)?.textContent ?? '';
    one('.primary', form).textContent = 'Save';
  }
  field.value = localStorage.getItem(draftKey(field)) ?? field.defaultValue;
  forms.set(nameOf(place), form);
  return form;
}

/**
 * Puts a place's form under its line.
 * @param {HTMLElement} file
 * @param {Place} place
 * @returns {?HTMLElement} Null if the line is not shown.
 */
function attach(file, place) {
  const row = file.querySelector(`[data-line="${place.line}"]`)?.closest('tr');
  if (!row) return null;
  const form = forms.get(nameOf(place)) ?? makeForm(file, place);
  if (form.isConnected) return form;
  const isSplit = Boolean(row.closest('.split'));
  if (!row.nextElementSibling?.matches('.thread')) {
    row.after(make('tr', { class: 'thread' }, ...(isSplit ? ['2', '2'] : ['3']).map((colspan) => make('td', { colspan }))));
  }
  const card = file.querySelector(`[data-comment="${place.id}"]`);
  card?.setAttribute('hidden', '');
  if (card) card.after(form);
  else row.nextElementSibling?.children[isSplit && place.line.startsWith('R') ? 1 : 0].append(form);
  return form;
}

/** @param {HTMLElement} file @param {string} line @param {string} id */
function open(file, line, id) {
  attach(file, { file: file.id, commit: commitOf(line), line, id })?.querySelector('textarea')?.focus();
}

/** @param {HTMLElement} form */
function close(form) {
  const [field, thread] = [fieldOf(form), form.closest('tr')];
  const { line, id } = placeOf(field.dataset.draft ?? '');
  forms.delete(field.dataset.draft ?? '');
  localStorage.removeItem(draftKey(field));
  if (!thread) return;
  one(`[data-line="${line}"]`, fileOf(form)).focus({ preventScroll: true });
  thread.querySelector(`[data-comment="${id}"]`)?.removeAttribute('hidden');
  form.remove();
  if (!thread.querySelector('.comment')) thread.remove();
}

/** @param {HTMLElement} file @returns {Place[]} Those with a form, or with text from before a reload. */
function unfinished(file) {
  const prefix = `comment.${one('#review').dataset.run}.${file.id}.`;
  const names = [...forms.keys(), ...Object.keys(localStorage)].filter((name) => name.includes(prefix));
  return names.map(placeOf).filter(({ commit, line }) => commit === commitOf(line));
}

on('review:loaded', '.file', (file, { detail: { focused } }) => {
  for (const place of unfinished(file)) {
    if (!attach(file, place)) reveal(file, place.line);
  }
  if (!focused) return;
  const again = focused.isConnected ? focused : file.querySelector(`[data-line="${focused.dataset.line}"]`);
  (again ?? file).focus({ preventScroll: true });
});

on('click', '[data-line]', (button) => {
  // An unchanged line has two numbers, and the agent knows it by the new one.
  const meant = button.closest('.line-context') ? one('[data-line^=R]', button.closest('tr') ?? button) : button;
  open(fileOf(button), meant.dataset.line ?? '', '');
});
on('click', '[data-edit]', (button) => {
  const card = /** @type {HTMLElement} */ (button.closest('.comment'));
  open(fileOf(button), card.dataset.place ?? '', card.dataset.comment ?? '');
});
on('click', 'form.comment [data-cancel]', (button) => close(/** @type {HTMLElement} */ (button.closest('form'))));
on('gate:done', 'form.comment', close);
on('keydown', 'form.comment', (form, { key }) => {
  if (key === 'Escape' && fieldOf(form).value === fieldOf(form).defaultValue) close(form);
});
on('click', '#verdicts [data-open]', () => {
  const typed = [...forms.values()].map(fieldOf).some((field) => field.isConnected && field.value !== field.defaultValue);
  all('[data-unsaved]').forEach((warning) => (warning.hidden = !typed));
});
