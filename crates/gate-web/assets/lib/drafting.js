// Shows what a provider is doing for a draft or a plan. No event tells of that, so it is asked for.

import { all, on, one } from './dom.js';
import { fragment, refresh } from './live.js';

const EVERY_MS = 1000;

async function follow() {
  const notices = document.hidden ? [] : all('.drafting').filter((notice) => notice.offsetParent);
  if (!notices.length) return;
  const underWay = all('.activity', await fragment(`/projects/${one('#app').dataset.project}/drafting`));
  for (const notice of notices) {
    const [shown, isAwaited] = [one('.activity', notice), Boolean(notice.closest('form'))];
    // A form learns which draft is its own from the newest, just after it was sent.
    const fresh = underWay.find(({ dataset }) => dataset.drafting === (shown.dataset.drafting ?? dataset.drafting));
    if (fresh) shown.replaceWith(fresh.cloneNode(true));
    // A draft whose process died leaves no event.
    else if (!isAwaited) await refresh();
  }
}

async function keepFollowing() {
  // While the server is away, the page already says so.
  await follow().catch(() => {});
  setTimeout(keepFollowing, EVERY_MS);
}

on('submit', 'form:has(> .drafting)', (form) => {
  const earlier = one('.activity', form);
  earlier.replaceChildren();
  delete earlier.dataset.drafting;
});
keepFollowing();
