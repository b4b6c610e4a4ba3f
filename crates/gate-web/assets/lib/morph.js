// Makes a live element match a fresh rendering of it, keeping what a person has done to it.
//
// Children are matched by id, else in order. These belong to the browser, and are kept:
// typed values, `open` on a fold, an open dialog, `data-ui-*` attributes, the inside of an element
// with `data-keep`, and an element with `data-client`.

/** @param {Element} live @param {Element} fresh */
export function morph(live, fresh) {
  if (live.hasAttribute('data-keep') || live.matches('dialog[open]')) return;
  const restore = remember(live);
  for (const { name } of [...live.attributes]) {
    if (!fresh.hasAttribute(name) && !isOurs(live, name)) live.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (live.getAttribute(name) !== value && !isOurs(live, name)) live.setAttribute(name, value);
  }
  morphChildren(live, fresh);
  restore?.();
}

/** @param {Element} element @param {string} attribute */
function isOurs(element, attribute) {
  return attribute.startsWith('data-ui-') || (attribute === 'open' && element.localName === 'details');
}

/**
 * A browser keeps what was typed or ticked by itself, but not the choice in a list that changes.
 * @param {Element} element
 */
function remember(element) {
  if (!(element instanceof HTMLSelectElement) || !element.hasAttribute('data-ui-edited')) return null;
  const chosen = new Set([...element.selectedOptions].map((option) => option.value));
  return () => [...element.options].forEach((option) => (option.selected = chosen.has(option.value)));
}

/** @param {Node} node A form's `id` property may be its field of that name. */
function idOf(node) {
  return node instanceof Element ? node.getAttribute('id') : null;
}

/** @param {Node} node Only nodes of one kind are made into each other. */
function kindOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const marks = ['id', 'name', 'data-op'].map((name) => node.getAttribute(name));
  return `${node.nodeName} ${idOf(node) ? '' : node.classList[0]} ${marks}`;
}

/** @param {Element} live @param {Element} fresh */
function morphChildren(live, fresh) {
  /** @type {Map<string, ChildNode[]>} Each list is last first. */
  const unmatched = new Map();
  for (let node = live.lastChild; node; node = node.previousSibling) {
    if (node instanceof Element && node.hasAttribute('data-client')) continue;
    const kind = kindOf(node);
    if (!unmatched.get(kind)?.push(node)) unmatched.set(kind, [node]);
  }
  const pairs = [...fresh.childNodes].map((node) => ({ node, match: unmatched.get(kindOf(node))?.pop() }));
  for (const node of [...unmatched.values()].flat()) {
    if (!(node instanceof Element && node.matches('dialog[open]'))) node.remove();
  }
  const placed = new Set(pairs.map(({ match }) => match));
  let next = live.firstChild;
  for (const { node, match } of pairs) {
    while (next && !placed.has(next)) next = next.nextSibling;
    if (match === next) next = next?.nextSibling ?? null;
    // A dialog that is moved stops being modal.
    else if (!(match instanceof Element && match.matches('dialog[open]'))) live.insertBefore(match ?? node, next);
    placed.delete(match);
    if (match instanceof Element) morph(match, /** @type {Element} */ (node));
    else if (match && match.nodeValue !== node.nodeValue) match.nodeValue = node.nodeValue;
  }
}
