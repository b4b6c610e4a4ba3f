// What every page inside the shell runs.

import './lib/clock.js';
import './lib/forms.js';
import './lib/keys.js';
import './lib/palette.js';
import { call } from './lib/api.js';
import { all, make, on, one, onRender } from './lib/dom.js';
import { showError, toast, warn } from './lib/feedback.js';
import { navigate } from './lib/live.js';

const phone = matchMedia('(max-width: 800px)');

on('click', '[data-open]', ({ dataset: { open = '' } }) => {
  /** @type {HTMLDialogElement} */ (one(`#${CSS.escape(open)}`)).showModal();
});
on('click', '[data-close]', (closer) => closer.closest('dialog')?.close());

on('click', '[data-copy]', (button) => {
  navigator.clipboard.writeText(button.dataset.copy ?? '').then(() => toast('Copied'), showError);
});

// Starting a step from a plan that has drifted goes ahead, and says so.
on('gate:done', '[data-op]', (_, { detail }) => {
  for (const { reason } of (detail?.[0] ?? detail)?.planWarnings ?? []) warn(`This step's plan may be out of date. ${reason}`);
});

on('click', '[data-theme-switch]', () => {
  const root = document.documentElement;
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (root.dataset.theme || system) === 'dark' ? 'light' : 'dark';
  // Choosing the system's theme goes back to following it.
  root.dataset.theme = next === system ? '' : next;
  localStorage.setItem('gate.theme', root.dataset.theme);
});

on('click', 'a[data-swap]', (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  navigate(link.getAttribute('href') ?? '');
});

// On a phone a row of tabs scrolls sideways.
function showCurrentTabs() {
  if (!phone.matches) return;
  for (const tab of all('nav.tabs > [aria-current]:not([data-ui-shown])')) {
    const row = /** @type {HTMLElement} */ (tab.parentElement);
    all('[data-ui-shown]', row).forEach((other) => delete other.dataset.uiShown);
    tab.dataset.uiShown = '';
    row.scrollLeft = tab.offsetLeft - (row.clientWidth - tab.offsetWidth) / 2;
  }
}

onRender(showCurrentTabs);
phone.addEventListener('change', showCurrentTabs);

// Listing models may start the provider's program, so it waits until someone wants one.
on('focusin', '[data-models-of]', async (field) => {
  const chosen = new FormData(field.closest('form') ?? undefined).get('providerKind');
  const kind = chosen || field.dataset.modelsOf;
  const { models = [] } = kind ? await call('provider_models', { kind }).catch(() => ({})) : {};
  one('#models').replaceChildren(...models.map((/** @type {{id: string}} */ { id }) => make('option', { value: id })));
});

/** @param {HTMLElement} form @param {Event} event */
function filter(form, event) {
  event.preventDefault();
  const address = new URL(location.href);
  for (const [name, value] of new FormData(/** @type {HTMLFormElement} */ (form))) {
    if (value) address.searchParams.set(name, String(value));
    else address.searchParams.delete(name);
  }
  navigate(address, { replace: true });
}

on('input', 'form[data-swap]', filter);
on('submit', 'form[data-swap]', filter);

// A morph keeps what was typed, but a link or Back may have changed the filter that the address holds.
onRender(() => {
  const query = new URLSearchParams(location.search);
  for (const field of /** @type {HTMLInputElement[]} */ (all('form[data-swap] [data-ui-edited]'))) {
    const value = query.get(field.name) ?? '';
    if (field.value !== value) field.value = value;
  }
});
