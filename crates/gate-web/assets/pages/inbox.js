import '../lib/records.js';
import { all, one } from '../lib/dom.js';
import { shortcut } from '../lib/keys.js';

shortcut('x', 'Dismiss the item in focus', () => {
  const item = document.activeElement?.closest('.inbox-item');
  if (!item) return;
  const neighbour = item.nextElementSibling ?? item.previousElementSibling;
  one('[data-op=inbox_dismiss]', item).click();
  if (neighbour) all('[data-row]', neighbour)[0]?.focus();
});
