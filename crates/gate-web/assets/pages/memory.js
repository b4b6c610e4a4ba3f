import '../lib/records.js';
import { call } from '../lib/api.js';
import { onRender } from '../lib/dom.js';
import { defineAction } from '../lib/forms.js';

// A capsule is only made from an index of HEAD.
defineAction('compile', async (input) => {
  if ((await call('memory_status')).stale) await call('memory_refresh');
  return call('memory_context', input);
});

/** @type {string | undefined} */
let centred;
onRender(() => {
  const canvas = document.querySelector('.canvas');
  if (canvas && centred !== location.search) canvas.scrollLeft = (canvas.scrollWidth - canvas.clientWidth) / 2;
  centred = location.search;
});
