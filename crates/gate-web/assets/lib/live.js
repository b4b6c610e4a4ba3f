// Keeps the page current: it is rendered again whenever its project's log grows.

import { all, on, one } from './dom.js';
import { showError } from './feedback.js';
import { morph } from './morph.js';

/** The least rest between renderings for events. A slow page rests as long as it took. */
const REST_MS = 200;
const RECONNECT_MS = [250, 500, 1000, 2000, 4000];
/** The server sends a heartbeat every 15 seconds. */
const SILENCE_MS = 40_000;

const app = one('#app');
let shownAddress = location.pathname + location.search;
let [asked, shown] = [0, 0];
let [stale, catchingUp] = [false, false];
/** @type {Map<number, boolean>} Whether each project's socket is open. */
const sockets = new Map();

/**
 * Renders the page again, in place.
 * @returns {Promise<?Response>} Null if the server did not answer.
 */
export async function refresh() {
  const [turn, address] = [++asked, location.pathname + location.search];
  const response = await fetch(address, { headers: { Accept: 'text/html' } }).catch(() => null);
  const text = await response?.text().catch(() => null);
  if (!response || !text) return null;
  if (response.status === 401) showState('Logged out');
  if (turn < shown || address !== location.pathname + location.search) return response;
  if (response.redirected) location.assign(response.url);
  const page = new DOMParser().parseFromString(text, 'text/html');
  const fresh = page.getElementById('app');
  if (!response.ok || response.redirected || !fresh) return response;
  [shown, shownAddress, document.title] = [turn, address, page.title];
  const focused = document.activeElement;
  document.dispatchEvent(new Event('gate:rendering'));
  morph(app, fresh);
  // An element that was moved among its siblings has lost the focus.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
  document.dispatchEvent(new Event('gate:rendered'));
  watchProjects();
  return response;
}

/**
 * Goes to an address. Another view of this page is morphed in, and any other page is loaded.
 * @param {string | URL} address
 * @param {{replace?: boolean}} options
 */
export async function navigate(address, { replace = false } = {}) {
  const url = new URL(address, location.href);
  if (url.pathname !== location.pathname) return location.assign(url);
  history[replace || url.href === location.href ? 'replaceState' : 'pushState'](null, '', url);
  app.dataset.uiLoading = '';
  const response = await refresh();
  delete app.dataset.uiLoading;
  if (!response) showError(new Error("Gate's server does not answer. This page catches up when it is back."));
  else if (!response.ok) location.reload();
}

/**
 * Gate's own rendering of a part of the page, in which all that an agent wrote is escaped.
 * @param {string} address
 * @returns {Promise<DocumentFragment>}
 */
export async function fragment(address) {
  const response = await fetch(address).catch(() => null);
  if (!response) throw new Error("Gate's server does not answer.");
  if (!response.ok) throw new Error((await response.json()).error.message);
  const template = document.createElement('template');
  template.innerHTML = await response.text();
  return template.content;
}

async function catchUp() {
  stale = true;
  if (catchingUp || document.hidden) return;
  catchingUp = true;
  while (stale && !document.hidden) {
    stale = false;
    const began = performance.now();
    await refresh();
    await new Promise((resolve) => setTimeout(resolve, Math.max(REST_MS, performance.now() - began)));
  }
  catchingUp = false;
}

/** @param {string} words */
function showState(words) {
  const state = one('#connection');
  state.textContent = words;
  state.dataset.state = words.toLowerCase();
  document.documentElement.toggleAttribute('data-offline', words !== 'Live');
}

function watchProjects() {
  for (const [project, sequence] of JSON.parse(app.dataset.live ?? '[]')) {
    if (!sockets.has(project)) listen(project, sequence, 0);
  }
}

/** @param {number} project @param {number} after @param {number} failures */
function listen(project, after, failures) {
  sockets.set(project, false);
  const socket = new WebSocket(`${location.origin.replace('http', 'ws')}/ws?projectId=${project}&after=${after}`);
  let silence = setTimeout(lost, SILENCE_MS);
  async function lost() {
    clearTimeout(silence);
    socket.onclose = socket.onmessage = null;
    socket.close();
    sockets.set(project, false);
    // A browser does not tell why a socket was refused.
    const probe = await fetch(`/api/v1/projects/${project}`, { method: 'HEAD' }).catch(() => null);
    showState(probe?.status === 401 ? 'Logged out' : 'Reconnecting');
    setTimeout(listen, RECONNECT_MS[failures] ?? RECONNECT_MS.at(-1), project, after, failures + 1);
  }
  socket.onclose = lost;
  socket.onmessage = ({ data }) => {
    clearTimeout(silence);
    silence = setTimeout(lost, SILENCE_MS);
    const message = JSON.parse(data);
    if (message.type === 'hello') {
      // A rendering may have failed while the server was away.
      if (failures) catchUp();
      failures = 0;
      if ([...sockets.set(project, true).values()].every(Boolean)) showState('Live');
    } else if (message.type === 'event') {
      after = message.sequence;
      if (message.event.type !== 'agent.run.output' || 'followsOutput' in app.dataset) catchUp();
    } else if (message.type === 'activity') {
      const line = document.querySelector(`#rail-${message.activity.runId} [data-last-line]`);
      if (line) line.textContent = message.activity.chunk.trimEnd().split('\n').at(-1).slice(0, 200);
    }
  };
}

/** What is typed in a field with `data-draft="KEY"` outlives a reload, and the field's own absence. */
function restoreDrafts() {
  for (const field of /** @type {HTMLTextAreaElement[]} */ (all('[data-draft]'))) {
    const draft = localStorage.getItem(draftKey(field));
    if (draft !== null && field.value === field.defaultValue) field.value = draft;
  }
}

/** @param {HTMLElement} field */
export function draftKey(field) {
  return `gate.draft.${app.dataset.project}.${field.dataset.draft}`;
}

on('input', '[data-draft]', (field) => {
  const { value, defaultValue } = /** @type {HTMLTextAreaElement} */ (field);
  if (value === defaultValue) localStorage.removeItem(draftKey(field));
  else localStorage.setItem(draftKey(field), value);
});
on('input', 'input, select, textarea', (field) => field.setAttribute('data-ui-edited', ''));
document.addEventListener('gate:rendered', restoreDrafts);
document.addEventListener('visibilitychange', () => stale && catchUp());
// A dialog was left alone while it was open.
document.addEventListener('close', ({ target }) => app.contains(/** @type {Node} */ (target)) && catchUp(), true);
addEventListener('popstate', () => shownAddress !== location.pathname + location.search && refresh());
addEventListener('pageshow', ({ persisted }) => persisted && catchUp());

restoreDrafts();
watchProjects();
