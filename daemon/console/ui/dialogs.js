// Modal dialogs. The browser keeps the focus inside them, and closes them on Escape.

/** @import {Child} from "./dom.js" */
import { freshId, h, setText } from "./dom.js";
import { button, errorLine, iconButton, messageOf, whileBusy } from "./widgets.js";

/**
 * @param {string} title
 * @param {Child[]} content
 */
export function openDialog(title, ...content) {
  const heading = h("h2", { id: freshId() }, title);
  const dialog = h("dialog");
  const close = () => dialog.close();
  dialog.setAttribute("aria-labelledby", heading.id);
  dialog.append(heading, h("div", "stack", ...content), iconButton("Close", "close", close));
  /** @type {Promise<void>} */
  const closed = new Promise((resolve) => (dialog.onclose = () => resolve(dialog.remove())));
  document.body.append(dialog);
  dialog.showModal();
  return { close, closed };
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

/**
 * A form that stays open, and shows why, if `submit` fails.
 * @param {{title: string, action: string, danger?: boolean, submit?: () => unknown}} options
 * @param {Child[]} content
 * @returns {Promise<boolean>} Whether it was submitted.
 */
export async function ask({ title, action, danger, submit }, ...content) {
  const error = errorLine();
  const accept = h("button", `button ${danger ? "danger" : "primary"}`, action);
  const cancel = button("Cancel", () => dialog.close());
  const form = h("form", "stack", ...content, error, h("div", "actions", cancel, accept));
  const dialog = openDialog(title, form);
  let submitted = false;
  form.onsubmit = (event) => {
    event.preventDefault();
    whileBusy(accept, async () => {
      await submit?.();
      submitted = true;
      dialog.close();
    }).catch((failure) => setText(error, messageOf(failure)));
  };
  await dialog.closed;
  return submitted;
}

/** @type {(title: string, text: string, action: string, submit?: () => unknown) => Promise<boolean>} */
export const confirm = (title, text, action, submit) =>
  ask({ title, action, danger: true, submit }, h("p", {}, text));
