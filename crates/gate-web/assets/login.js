// Trades the secret in the link's fragment for a session.

import { logIn } from './lib/api.js';
import { describe } from './lib/feedback.js';
import { one } from './lib/dom.js';

async function useLink() {
  const link = location.hash.slice(1);
  if (location.pathname !== '/login' || !link) return;
  const next = new URL(new URLSearchParams(location.search).get('next') ?? '/', location.origin);
  history.replaceState(null, '', location.pathname + location.search);
  try {
    await logIn(link);
    location.replace(next.origin === location.origin ? next : '/');
  } catch (error) {
    const shown = one('#login-error');
    shown.replaceChildren(...describe(error));
    shown.hidden = false;
  }
}

addEventListener('hashchange', useLink);
useLink();
