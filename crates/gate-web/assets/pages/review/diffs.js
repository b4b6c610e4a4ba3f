// Fills each file's box with its diff: those in view first, and then the rest of the page.

import { all, make, on, one, onRender } from '../../lib/dom.js';
import { shortcut } from '../../lib/keys.js';
import { fragment } from '../../lib/live.js';

const LAYOUT = 'gate.review.layout';
const AT_ONCE = 3;
/** For guessing a diff's height before it is there, so that the page does not jump. */
const [LINE_PIXELS, CONTEXT_LINES] = [20, 5];
const narrow = matchMedia('(max-width: 800px)');

/**
 * What a person has asked of one diff, and how far it has come.
 * @typedef {{show: Set<string>, showOld: Set<string>, start: string, unfolded: boolean, asked: string, done?: Promise<void>}} State
 */
/** @type {WeakMap<Element, State>} By a file's body, which a comparison with another commit replaces. */
const states = new WeakMap();
let loading = 0;

/** @returns {HTMLElement[]} */
export function files() {
  return all('#changes .file');
}

/** @param {Element} inside */
export function fileOf(inside) {
  return /** @type {HTMLElement} */ (inside.closest('.file'));
}

/** @param {HTMLElement} file @returns {State} */
function stateOf(file) {
  const body = one('.file-body', file);
  const state = states.get(body) ?? { show: new Set(), showOld: new Set(), start: '', unfolded: false, asked: '' };
  states.set(body, state);
  return state;
}

function isSplit() {
  return localStorage.getItem(LAYOUT) === 'split' && !narrow.matches;
}

/** @param {HTMLElement} file */
function addressOf(file) {
  const { show, showOld, start } = stateOf(file);
  const address = new URL(file.dataset.source ?? '', location.href);
  for (const [name, spans] of Object.entries({ show, showOld })) {
    address.searchParams.set(name, [address.searchParams.get(name), ...spans].filter(Boolean).join());
  }
  address.searchParams.set('start', start);
  address.searchParams.set('split', isSplit() ? '1' : '');
  return address.href;
}

/** @param {unknown} error */
function failure(error) {
  const again = make('button', { class: 'button small', type: 'button', 'data-unfold': '' }, 'Try again');
  return make('p', { class: 'file-note', role: 'alert' }, error instanceof Error ? error.message : '', again);
}

/**
 * Brings a file's diff up to date, if it is not.
 * @param {HTMLElement} file
 */
export function load(file) {
  const [state, address, body] = [stateOf(file), addressOf(file), one('.file-body', file)];
  state.unfolded = true;
  if (state.asked === address) return state.done;
  state.asked = address;
  loading++;
  state.done = fragment(address).catch(failure).then((content) => {
    loading--;
    if (state.asked === address && body.isConnected) {
      const focused = body.contains(document.activeElement) ? document.activeElement : null;
      body.replaceChildren(content);
      body.style.containIntrinsicBlockSize = `auto ${body.querySelectorAll('tr').length * LINE_PIXELS}px`;
      body.style.minHeight = '';
      body.dataset.uiLoaded = '';
      file.dispatchEvent(new CustomEvent('review:loaded', { bubbles: true, detail: { focused } }));
    }
    loadNext();
  });
  return state.done;
}

/**
 * Shows a line, such as `R12` or `L7`, or the lines of a span such as `R12-40`.
 * @param {HTMLElement} file
 * @param {string} lines
 */
export function reveal(file, lines) {
  stateOf(file)[lines.startsWith('L') ? 'showOld' : 'show'].add(lines.slice(1));
  return load(file);
}

/** @param {HTMLElement} file */
function isDue(file) {
  const { unfolded, asked } = stateOf(file);
  const isWanted = (unfolded || !('folded' in file.dataset)) && !('uiCollapsed' in file.dataset);
  return isWanted && asked !== addressOf(file);
}

export function loadNext() {
  if (loading >= AT_ONCE) return;
  const due = files().filter(isDue).map((file) => {
    const { top, bottom } = file.getBoundingClientRect();
    return { file, distance: Math.max(0, top - innerHeight, -bottom) };
  });
  due.sort((one, other) => one.distance - other.distance);
  due.slice(0, AT_ONCE - loading).forEach(({ file }) => load(file));
  // The impact of a large change is slow to find, so the first diff goes before it.
  if (!loading || document.querySelector('.file-body[data-ui-loaded]')) all('[data-impact]:not([data-ui-asked])').forEach(loadImpact);
}

function arrange() {
  for (const button of all('[data-layout]')) {
    button.ariaCurrent = (button.dataset.layout === 'split') === isSplit() ? 'true' : null;
  }
  for (const body of all('.file:not([data-folded]) > .file-body:not([data-ui-loaded])')) {
    body.style.minHeight = `${(Number(fileOf(body).dataset.lines) + CONTEXT_LINES) * LINE_PIXELS}px`;
  }
  // After the other modules have collapsed what was viewed.
  queueMicrotask(loadNext);
}

/** @param {string} layout */
function choose(layout) {
  localStorage.setItem(LAYOUT, layout);
  arrange();
}

/** @param {HTMLElement} place */
async function loadImpact(place) {
  place.dataset.uiAsked = '';
  place.replaceChildren(await fragment(place.dataset.impact ?? '').catch((error) => {
    delete place.dataset.uiAsked;
    return make('p', { class: 'muted' }, error.message);
  }));
}

onRender(() => {
  // What failed while the server was away is tried again.
  for (const failed of all('.file-body > [role=alert]')) stateOf(fileOf(failed)).asked = '';
  arrange();
});
narrow.addEventListener('change', arrange);
on('click', '[data-layout]', (button) => choose(button.dataset.layout ?? ''));
on('click', '[data-show]', (button) => reveal(fileOf(button), `R${button.dataset.show}`));
on('click', '[data-unfold]', (button) => {
  stateOf(fileOf(button)).asked = '';
  load(fileOf(button));
});
on('click', '[data-start]', async (button) => {
  const file = fileOf(button);
  stateOf(file).start = button.dataset.start ?? '';
  await load(file);
  file.scrollIntoView();
});
if (document.getElementById('changes')) shortcut('s', 'Split or unified diff', () => choose(isSplit() ? 'unified' : 'split'));
