// Telling a person what happened, and asking before what is hard to undo.

import { ApiError } from './api.js';
import { make, one } from './dom.js';

const TOAST_MS = 4000;

/**
 * An error's message, and its hint with `backticks` as code.
 * @param {unknown} error
 * @returns {(Node | string)[]}
 */
export function describe(error) {
  if (!(error instanceof ApiError)) return [error instanceof Error ? error.message : String(error)];
  const hint = error.hint.split('`').map((part, index) => (index % 2 ? make('code', {}, part) : part));
  return [error.message, make('small', {}, ...hint)];
}

/** @param {string} tone @param {(Node | string)[]} content */
function raise(tone, content) {
  const dismiss = make('button', { class: 'button quiet small', type: 'button' }, 'Dismiss');
  const shown = make('div', { class: `toast tone-${tone}` }, make('p', {}, ...content), dismiss);
  dismiss.addEventListener('click', () => shown.remove());
  one('#toasts').append(shown);
  return shown;
}

/** @param {string} text */
export function toast(text) {
  const shown = raise('good', [text]);
  setTimeout(() => shown.remove(), TOAST_MS);
}

/** @param {string} text It stays until it is dismissed. */
export function warn(text) {
  raise('warning', [text]);
}

/**
 * In `place` if it is given and still to be seen, else as a toast that stays until it is dismissed.
 * @param {unknown} error
 * @param {?HTMLElement} [place]
 */
export function showError(error, place) {
  if (!place?.checkVisibility()) {
    document.querySelector('.toast.tone-bad')?.remove();
    raise('bad', describe(error));
    return;
  }
  const shown = make('p', { class: 'form-error', role: 'alert', 'data-client': '' }, ...describe(error));
  const actions = place.querySelector('.form-actions');
  if (actions) actions.before(shown);
  else (place.querySelector('.pad') ?? place).append(shown);
  shown.scrollIntoView({ block: 'nearest' });
}

/**
 * @param {string} consequence
 * @param {string} verb The label of the button that agrees.
 * @returns {Promise<boolean>}
 */
export function confirmed(consequence, verb) {
  const dialog = /** @type {HTMLDialogElement} */ (one('#confirm'));
  one('p', dialog).textContent = consequence;
  one('[value=yes]', dialog).textContent = verb;
  dialog.returnValue = '';
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener('close', () => resolve(dialog.returnValue === 'yes'), { once: true });
  });
}
