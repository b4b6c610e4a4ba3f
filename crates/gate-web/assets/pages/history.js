import '../lib/forms.js';
import '../lib/records.js';
import { all, on, one, onRender } from '../lib/dom.js';
import { navigate } from '../lib/live.js';

// The server remembers the result, so this verifies once for each start of it.
all('#verification [data-first]')[0]?.click();

/** @param {HTMLElement} element */
const asInput = (element) => /** @type {HTMLInputElement} */ (element);
let isScrubbing = false;

on('input', '#scrubber', (scrubber) => {
  isScrubbing = true;
  one('output[for=scrubber]').textContent = asInput(scrubber).value;
});

// Only when it is let go, since a moment may need a replay.
on('change', '#scrubber', async (scrubber) => {
  const [address, chosen] = [new URL(location.href), asInput(scrubber).value];
  address.searchParams.set('event', chosen);
  await navigate(address, { replace: true });
  if (asInput(scrubber).value === chosen) isScrubbing = false;
});

// A morph keeps a value that was set by hand, but this one must follow the address.
onRender(() => {
  for (const scrubber of all('#scrubber').map(asInput)) {
    if (!isScrubbing) scrubber.value = scrubber.defaultValue;
    one('output[for=scrubber]').textContent = scrubber.value;
  }
});
