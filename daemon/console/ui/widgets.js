// Small parts that several pages share.

/** @import {Child} from "./dom.js" */
/** @import {IconName} from "./icons.js" */
import { h, setText } from "./dom.js";
import { icon } from "./icons.js";

/** @type {(error: unknown) => string} */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Shows a failure that has no place of its own on the page.
 * @param {unknown} error
 */
export function report(error) {
  document.querySelector(".toast")?.remove();
  const toast = h("div", { className: "toast", role: "alert" }, h("p", {}, messageOf(error)));
  toast.append(iconButton("Dismiss", "close", () => toast.remove()));
  document.body.append(toast);
  setTimeout(() => toast.remove(), 15000);
}

/**
 * A button that shows while its action runs, ignores clicks meanwhile, and reports a failure.
 * It also ignores the second half of a double click, which may have been aimed at a button that has since gone.
 * @param {string} label
 * @param {() => unknown} action
 * @param {{icon?: IconName, look?: "primary" | "danger" | "quiet"}} options
 */
export function button(label, action, options = {}) {
  const element = h(
    "button",
    { type: "button", className: `button ${options.look ?? ""}` },
    options.icon && icon(options.icon),
    label && h("span", {}, label),
  );
  element.onclick = (event) => {
    if (event.detail <= 1) whileBusy(element, action).catch(report);
  };
  return element;
}

/** @type {(label: string, name: IconName, action: () => unknown) => HTMLButtonElement} */
export function iconButton(label, name, action) {
  return Object.assign(button("", action, { icon: name, look: "quiet" }), { title: label, ariaLabel: label });
}

/** @type {(element: HTMLElement, action: () => unknown) => Promise<void>} */
export async function whileBusy(element, action) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await action();
  } finally {
    element.ariaBusy = null;
  }
}

/** @type {(label: string, href: string, name: IconName, look?: string) => HTMLAnchorElement} */
export const linkButton = (label, href, name, look = "") =>
  h("a", { className: `button ${look}`, href }, icon(name), label);

/** @type {(label: string, href: string) => HTMLAnchorElement} */
export const backLink = (label, href) =>
  h("a", { className: "button quiet", href, title: label, ariaLabel: label }, icon("back"));

/** @type {(label: string, input: HTMLElement, hint?: string) => HTMLElement} */
export const field = (label, input, hint) =>
  h("label", "field", h("span", {}, label), input, hint && h("small", {}, hint));

/** @type {(properties?: Partial<HTMLInputElement>) => HTMLInputElement} */
export const textInput = (properties) =>
  h("input", { type: "text", autocomplete: "off", autocapitalize: "off", spellcheck: false, ...properties });

/** For the name of a stream or kernel. */
export const nameInput = () =>
  textInput({ name: "name", required: true, pattern: "[\\w\\-]{1,64}", title: "Letters, digits, _ and -" });

/** @type {(title: string, text: string, ...actions: Child[]) => HTMLElement} */
export const emptyState = (title, text, ...actions) =>
  h("div", "empty", h("h2", {}, title), h("p", {}, text), ...actions);

/** It takes no room while it has no text. */
export const errorLine = () => h("p", { className: "error", role: "alert" });

export function stateBadge() {
  const element = h("span", "badge");
  return {
    element,
    /** @param {string} state */
    update(state) {
      element.dataset.state = state;
      setText(element, state);
    },
  };
}

/**
 * A row of labelled figures.
 * @template Item
 * @param {Record<string, (item: Item) => string>} columns
 */
export function figures(columns) {
  const cells = Object.entries(columns).map(([label, read]) => ({ label, read, value: h("dd") }));
  return {
    element: h("dl", "figures", ...cells.map(({ label, value }) => h("div", {}, h("dt", {}, label), value))),
    /** @param {Item} item */
    update: (item) => cells.forEach(({ read, value }) => setText(value, read(item))),
  };
}
