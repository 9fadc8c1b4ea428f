// The chain as a list of cards, one for each filter.

/** @import {Session} from "./session.js" */
/** @import {Step} from "./step.js" */
import { isDrawable, zoneKeys } from "../masks/placement.js";
import { h, rows, setText } from "../ui/dom.js";
import { button, iconButton } from "../ui/widgets.js";
import { parameterRow } from "./parameter.js";
import { askForText, pickFilter } from "./picker.js";
import { spanOf, stepFrom, titleOf } from "./step.js";

/**
 * @typedef {object} CardContext
 * @property {Session} session
 * @property {boolean} control
 * @property {(index?: number, filter?: string, key?: string) => Promise<void>} drawMask
 * @property {(from: number, by: -1 | 1) => Promise<void>} move
 * @property {(index: number) => Promise<void>} remove
 */

/** @type {(session: Session, index: number) => Promise<unknown>} */
function editText(session, index) {
  const seen = session.version;
  return askForText("Edit the filter", session.steps[index]?.text ?? "", (text) =>
    session.rearrange((steps) => steps.with(index, stepFrom(text)), seen),
  );
}

/**
 * @param {Step} step
 * @param {number} index
 * @param {CardContext} context
 */
function card(step, index, { session, control, drawMask, move, remove }) {
  const title = titleOf(step);
  const up = iconButton(`Move ${title} up`, "up", () => move(index, -1));
  const down = iconButton(`Move ${title} down`, "down", () => move(index, 1));
  const edit = iconButton(`Edit ${title} as text`, "edit", () => editText(session, index));
  const discard = iconButton(`Remove ${title}`, "remove", () => remove(index));
  const parameters = step.parameters.map((parameter) =>
    parameterRow(parameter, (value) => session.setValues(index, { [parameter.name]: value })),
  );
  const about = h("p", "muted");
  const body = h(
    "fieldset",
    { disabled: !control, ariaLabel: title },
    about,
    step.filters && h("ol", "preset", ...step.filters.map((text) => h("li", {}, h("code", {}, text)))),
    control && isDrawable(step) && button("Draw on the picture", () => drawMask(index), { icon: "mask" }),
    ...(control ? zoneKeys(step) : []).map((key) =>
      button(`Draw ${key}`, () => drawMask(index, step.name, key), { icon: "mask" }),
    ),
    ...parameters.map((row) => row.element),
  );
  const summary = h("summary", { title: step.name }, h("h3", {}, title));
  return {
    element: h(
      "li",
      "step card",
      h("details", { open: true }, summary, body),
      control && h("div", "tools", up, down, edit, discard),
    ),
    /** @param {Step} latest */
    update(latest) {
      const purpose = latest.description.split(/(?<=\.)\s/)[0] || latest.text;
      setText(about, `${purpose} ${spanOf(latest)}`.trim());
      up.disabled = index === 0;
      down.disabled = index === session.steps.length - 1;
      for (const row of parameters) row.update(latest);
    },
    /** @param {-1 | 1} direction */
    focus: (direction) => (up.disabled || (direction > 0 && !down.disabled) ? down : up).focus(),
  };
}

/**
 * @param {Session} session
 * @param {boolean} control
 * @param {CardContext["drawMask"]} drawMask Without an index, it starts a further mask filter.
 */
export function chainPanel(session, control, drawMask) {
  const list = h("ol", "steps");
  const add = button("Add filter", pick, { icon: "add", look: "primary" });
  const draw = button("Draw mask", drawAnyMask, { icon: "mask" });
  const showCards = rows(
    list,
    (/** @type {Step} */ step, index) =>
      JSON.stringify([index, step.name, step.hides_areas, step.parameters, step.filters]),
    (step, index) => card(step, index, { session, control, drawMask, move, remove }),
  );

  async function pick() {
    if (await pickFilter(session, drawMask)) list.lastElementChild?.scrollIntoView({ block: "nearest" });
  }

  function drawAnyMask() {
    const index = session.steps.findLastIndex(isDrawable);
    return drawMask(index < 0 ? undefined : index);
  }

  /** @type {CardContext["move"]} */
  async function move(from, by) {
    const first = Math.min(from, from + by);
    const swap = (/** @type {Step[]} */ steps) =>
      steps.toSpliced(first, 2, ...steps.slice(first, first + 2).reverse());
    if (await session.rearrange(swap)) showCards(session.steps)[from + by]?.focus(by);
  }

  /** @type {CardContext["remove"]} */
  async function remove(index) {
    if (await session.rearrange((steps) => steps.toSpliced(index, 1))) add.focus({ preventScroll: true });
  }

  const heading = h("div", "row", h("h2", {}, "Chain"), control && h("div", "actions", draw, add));
  return {
    element: h("section", "chain", heading, list),
    update() {
      list.dataset.empty = "No filters. The picture passes as it is.";
      showCards(session.steps);
    },
  };
}
