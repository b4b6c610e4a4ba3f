// Runs before the first paint, while the modules are still on their way.

// So that a chosen theme does not flash.
document.documentElement.dataset.theme = localStorage.getItem('gate.theme') ?? '';

// Nothing listens to a button yet, so the latest press waits until the modules have run.
{
  /** @type {HTMLButtonElement | undefined} */
  let pressed;
  /** @param {MouseEvent} event Enter in a field is a click on its form's button too. */
  const hold = (event) => {
    const button = event.target instanceof Element && event.target.closest('button');
    if (!button || button.hasAttribute('popovertarget')) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    pressed = button;
  };
  addEventListener('click', hold, true);
  addEventListener('DOMContentLoaded', () => {
    removeEventListener('click', hold, true);
    pressed?.click();
  });
}
