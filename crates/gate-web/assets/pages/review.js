// The review of a step. The queue needs no script.

import './review/comments.js';
import './review/cursor.js';
import { on, onRender } from '../lib/dom.js';
import { refresh } from '../lib/live.js';

/** Once a run has ended the address names it, so no live update can put another commit on screen. */
function keepToRun() {
  const review = document.querySelector('#review[data-ended]');
  const address = new URL(location.href);
  if (!(review instanceof HTMLElement) || address.searchParams.has('run')) return;
  address.searchParams.set('run', review.dataset.run ?? '');
  history.replaceState(null, '', address);
}

/** What explains a failure is at the end of its output. */
function showEndsOfOutputs() {
  for (const output of document.querySelectorAll('.evidence[open] > .output:not([data-ui-seen])')) {
    output.setAttribute('data-ui-seen', '');
    output.scrollTop = output.scrollHeight;
  }
}

onRender(() => {
  keepToRun();
  showEndsOfOutputs();
});
document.addEventListener('toggle', showEndsOfOutputs, true);
// A branch that is moved by hand leaves no event, and whoever moved it was in another window.
addEventListener('focus', () => document.getElementById('review') && refresh());
on('gate:done', 'form[data-op=step_decide]', () => scrollTo({ top: 0 }));
on('click', '[data-pending]', () => document.getElementById('pending')?.setAttribute('open', ''));
