// Forms and buttons that call an operation. The crate's README lists their attributes.

import { ApiError, call } from './api.js';
import { all, on } from './dom.js';
import { confirmed, showError, toast } from './feedback.js';
import { draftKey, navigate, refresh } from './live.js';

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */
/** @typedef {(input: Record<string, any>, source: HTMLElement) => Promise<any>} Action */

/** @type {Map<string, Action>} */
const actions = new Map();

/**
 * Lets `data-op` name a function of the page's, for what is more than one call.
 * @param {string} name
 * @param {Action} action
 */
export function defineAction(name, action) {
  actions.set(name, action);
}

/**
 * A field's value as JSON, or undefined to leave it out.
 * @param {Field} field
 */
function valueOf(field) {
  if (field instanceof HTMLInputElement && field.type === 'checkbox') return field.checked;
  if (field instanceof HTMLInputElement && field.type === 'radio' && !field.checked) return undefined;
  const { type, empty } = field.dataset;
  if (!field.value.trim() && empty) return empty === 'null' ? null : undefined;
  if (type === 'lines') return field.value.split('\n').map((line) => line.trim()).filter(Boolean);
  if (type === 'json') return JSON.parse(field.value);
  if (field.type === 'number') return field.value ? Number(field.value) : null;
  return field.value;
}

/**
 * Adds the named fields inside `root` to `input`. A name such as `limits.tokens` nests.
 * @param {HTMLElement} root
 * @param {Record<string, any>} input
 */
export function readFields(root, input = {}) {
  for (const field of /** @type {Field[]} */ (all(':is(input, select, textarea)[name]:enabled', root))) {
    const value = valueOf(field);
    if (value === undefined) continue;
    const path = field.name.split('.');
    const last = path.pop() ?? '';
    path.reduce((parent, name) => (parent[name] ??= {}), input)[last] = value;
  }
  return input;
}

/**
 * @param {HTMLElement} source The form, or the button that stands alone.
 * @param {HTMLElement} button A form's button may override the form's attributes, and add to its input.
 */
async function perform(source, button) {
  if (source.hasAttribute('data-ui-busy')) return;
  const { op = '', confirm, done, then } = { ...source.dataset, ...button.dataset };
  const verb = button.ariaLabel ?? button.textContent ?? '';
  if (confirm && !(await confirmed(confirm, verb))) return;
  const form = source instanceof HTMLFormElement ? source : null;
  all('.form-error[data-client]', form?.closest('dialog') ?? source).forEach((old) => old.remove());
  for (const busy of [source, button]) busy.dataset.uiBusy = '';
  try {
    const input = { ...JSON.parse(source.dataset.input ?? '{}'), ...JSON.parse(button.dataset.input ?? '{}') };
    if (form) readFields(form, input);
    const reply = await (actions.get(op)?.(input, source) ?? call(op, input));
    all('[data-draft]', source).forEach((field) => localStorage.removeItem(draftKey(field)));
    source.closest('dialog')?.close();
    source.dispatchEvent(new CustomEvent('gate:done', { bubbles: true, detail: reply }));
    await (then ? navigate(fill(then, reply)) : refresh());
    // After the rendering, so that the fields go to what is now stored.
    form?.reset();
    all('[data-ui-edited]', source).forEach((field) => delete field.dataset.uiEdited);
    if (done) toast(done);
  } catch (error) {
    showError(error, form ?? source.closest('dialog')?.querySelector('.dialog-body'));
    const path = error instanceof ApiError && error.details?.[0]?.path;
    if (form && path) all(`[name="${CSS.escape(path)}"]`, form)[0]?.focus();
  } finally {
    for (const busy of [source, button]) delete busy.dataset.uiBusy;
  }
}

/** @param {string} template Such as `/runs/{id}`. @param {any} reply */
function fill(template, reply) {
  return template.replace(/\{([\w.]+)\}/g, (_, /** @type {string} */ path) => {
    return encodeURIComponent(path.split('.').reduce((value, name) => value?.[name], reply));
  });
}

on('submit', 'form[data-op]', (form, event) => {
  event.preventDefault();
  perform(form, event.submitter ?? form.querySelector('button:not([type=button])') ?? form);
});
on('click', 'button[type=button][data-op]', (button) => perform(button, button));
on('keydown', 'form[data-op]', (form, event) => {
  if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
  // The keys do not say which of two verdicts is meant.
  if (all('button:not([type=button])', form).length < 2) /** @type {HTMLFormElement} */ (form).requestSubmit();
});
