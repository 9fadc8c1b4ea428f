// The dialogs that put a filter into a chain.

/** @import {Filter} from "../types.js" */
/** @import {Session} from "./session.js" */
import * as api from "../api.js";
import { isDrawable } from "../masks/placement.js";
import { ask, openDialog } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { field, linkButton, textInput } from "../ui/widgets.js";
import { stepFrom } from "./step.js";

/** @typedef {Partial<Filter> & {name: string, filter: string}} Offer `filter` is its text in a chain. */

/** @type {Offer} */
const preset = { name: "preset", filter: "@look.chain", description: "A saved chain, from its file." };

/** @type {(title: string, value: string, submit: (text: string) => Promise<unknown>) => Promise<boolean>} */
export function askForText(title, value, submit) {
  const input = textInput({ value, required: true, className: "mono" });
  return ask(
    { title, action: "Apply", submit: () => submit(input.value) },
    field(
      "Filter",
      input,
      "Its name, then key=value words, as in the config. Files are on the daemon's machine.",
    ),
  );
}

/**
 * Adds a filter at the end. If a parameter has no default, the user fills it in first.
 * @type {(session: Session, offer: Offer) => Promise<boolean>}
 */
export function append(session, { name, filter, parameters = [], example }) {
  const add = (/** @type {string} */ text) => session.rearrange((steps) => [...steps, stepFrom(text)]);
  if (filter === preset.filter) return askForText("Add a preset", filter, add);
  const blanks = parameters.filter((parameter) => parameter.default === undefined);
  if (blanks.length === 0) return add(filter);
  const draft = [filter, ...blanks.map((parameter) => `${parameter.name}=`)].join(" ");
  return askForText(`Add ${name}`, filter === name && example ? example : draft, add);
}

/** @type {(offers: Offer[], footer: HTMLElement) => Promise<Offer | undefined>} */
async function choose(offers, footer) {
  /** @type {Offer | undefined} */
  let chosen;
  const items = offers.map((offer) => {
    function onclick() {
      chosen = offer;
      dialog.close();
    }
    const text = [h("strong", {}, offer.name), h("span", "muted", offer.description ?? "")];
    return { name: offer.name, element: h("button", { className: "offer", onclick }, ...text) };
  });
  const list = h("div", "offers");
  list.dataset.empty = "No filter matches.";
  const search = textInput({ type: "search", placeholder: "Search", ariaLabel: "Search the filters" });

  function showMatches() {
    const wanted = search.value.trim().toLowerCase();
    const named = items.filter(({ name }) => name.toLowerCase().startsWith(wanted));
    const described = items.filter(({ element }) => element.textContent.toLowerCase().includes(wanted));
    list.replaceChildren(...new Set([...named, ...described].map((item) => item.element)));
  }
  search.oninput = showMatches;
  search.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    list.querySelector("button")?.click();
  };
  showMatches();

  const dialog = openDialog("Add a filter", search, list, footer);
  await dialog.closed;
  return chosen;
}

/**
 * @param {Session} session
 * @param {(index?: number, filter?: string) => Promise<void>} drawMask
 * @returns {Promise<boolean>} Whether a filter was added at the end.
 */
export async function pickFilter(session, drawMask) {
  const [kernels, filters] = await Promise.all([api.kernels(), api.filters()]);
  const write = linkButton("Write a kernel", `#/new-kernel?stream=${session.name}`, "code");
  const offers = [...kernels, ...filters.map((filter) => ({ ...filter, filter: filter.name })), preset];
  const offer = await choose(offers, h("div", "actions", write));
  if (offer && !isDrawable(offer)) return append(session, offer);
  if (offer) await drawMask(undefined, offer.filter);
  return false;
}
