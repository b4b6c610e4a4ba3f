import { call } from '../lib/api.js';
import { on, one } from '../lib/dom.js';
import { defineAction } from '../lib/forms.js';

// The policy takes its checks whole, so one is changed among those that are stored now.
defineAction('save_check', async ({ name, check, isNew }) => {
  const { checks } = await call('project_get');
  if (isNew && Object.hasOwn(checks, name.trim())) throw new Error(`There is already a check named ${name}.`);
  return call('project_update_policy', { checks: { ...checks, [name]: check } });
});

defineAction('delete_check', async ({ name }) => {
  const { checks } = await call('project_get');
  delete checks[name];
  return call('project_update_policy', { checks });
});

// One provider's model means nothing to another.
on('change', 'select[name=providerKind]', () => {
  /** @type {HTMLInputElement} */ (one('[data-models-of]')).value = '';
});

on('gate:done', '[data-op=token_create]', (_, { detail }) => {
  const shown = one('#new-secret');
  const token = detail.token ?? 'The first answer was lost. Revoke this token, and make another.';
  one('code', shown).textContent = one('[data-copy]', shown).dataset.copy = token;
  shown.hidden = false;
});
