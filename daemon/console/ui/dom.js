// Elements are made here and never parsed from strings, so whatever the daemon says stays text.

/** @typedef {Node | string | false | undefined} Child */

/** @type {(children: Child[]) => (Node | string)[]} */
const present = (children) => children.filter((child) => child !== false && child !== undefined);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties Or just the class.
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  element.append(...present(children));
  return element;
}

/** @type {(tag: string, attributes: Record<string, string>, ...children: Node[]) => SVGElement} */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** @type {(element: Element, ...children: Child[]) => void} */
export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

/**
 * Leaves equal text alone, so that a selection survives and a screen reader does not repeat it.
 * @type {(element: Element, text: string) => void}
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Keeps one row in `parent` for each item. A row lives as long as its key, and so keeps its focus.
 * @template Item
 * @template {{element: Element, update: (item: Item) => void, close?: () => void}} Row
 * @param {Element} parent
 * @param {(item: Item, index: number) => string} keyOf
 * @param {(item: Item, index: number) => Row} make
 * @returns {(items: Item[]) => Row[]}
 */
export function rows(parent, keyOf, make) {
  /** @type {Map<string, Row>} */
  const known = new Map();
  return (items) => {
    const keys = new Set(items.map(keyOf));
    for (const [key, row] of known) {
      if (keys.has(key)) continue;
      known.delete(key);
      row.close?.();
      row.element.remove();
    }
    return items.map((item, index) => {
      const key = keyOf(item, index);
      const row = known.get(key) ?? make(item, index);
      known.set(key, row);
      const place = parent.children.item(index);
      if (place !== row.element) parent.insertBefore(row.element, place);
      row.update(item);
      return row;
    });
  };
}

let ids = 0;
export const freshId = () => `id-${++ids}`;
