// Keeps "5m ago" and running times current, in the words of src/ui/format.rs.

import { all, on } from './dom.js';

/** @param {number} seconds */
function duration(seconds) {
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60 && seconds % 60 === 0) return `${minutes}m`;
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** @param {number} seconds */
function ago(seconds) {
  const unit = /** @type {const} */ ([[86_400, 'd'], [3600, 'h'], [60, 'm']]).find(([size]) => seconds >= size);
  return unit ? `${Math.floor(seconds / unit[0])}${unit[1]} ago` : 'just now';
}

/** @param {HTMLElement} element @param {?string} time @param {(seconds: number) => string} say */
function update(element, time, say) {
  const words = say(Math.max(0, Math.floor((Date.now() - Date.parse(time ?? '')) / 1000)));
  if (element.textContent !== words) element.textContent = words;
}

setInterval(() => {
  for (const element of all('[data-ago]')) update(element, element.getAttribute('datetime'), ago);
  for (const element of all('[data-since]')) update(element, element.getAttribute('data-since'), duration);
}, 1000);

on('pointerover', 'time[datetime]', (time) => {
  time.title = new Date(time.getAttribute('datetime') ?? '').toLocaleString();
});
