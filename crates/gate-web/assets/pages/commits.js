import '../lib/records.js';
import { all, onRender } from '../lib/dom.js';

// The address names the change that was first shown, so the page can say when another takes its place.
onRender(() => {
  const change = all('[data-pending-change]')[0]?.dataset.pendingChange;
  const address = new URL(location.href);
  if (!change || address.searchParams.get('read')) return;
  address.searchParams.set('read', change);
  history.replaceState(null, '', address);
});
